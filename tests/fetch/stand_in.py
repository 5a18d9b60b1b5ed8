"""Local HTTP servers that behave like Wargaming's and Riot's APIs, faults included, and serve simulated players."""

import json
import random
import socket
import threading
import time
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pullweight as pw

KEY = "0123abcd4567ef89secret"
DAY = 86_400
# What any server may do in place of answering.
FAULTS = ("429", "429 with Retry-After", "504", "cut off", "short JSON", "hang up")
WARGAMING_FAULTS = (*FAULTS, "407", "REQUEST_LIMIT_EXCEEDED", "SOURCE_NOT_AVAILABLE")


@dataclass
class Request:
    time: float
    method: str
    subject: str
    query: dict


def busiest(times, seconds):
    """The most of these moments in any window of that length."""
    times = sorted(times)
    return max(bisect_left(times, start + seconds) - place for place, start in enumerate(times))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        fault, status, headers, body = self.server.respond(url.path, dict(parse_qsl(url.query)), self.headers)
        time.sleep(self.server.latency)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        if fault == "stall":
            self.server.closing.wait()
        if fault in ("hang up", "stall"):
            self.close_connection = True
            return
        if fault == "short JSON":
            body = body[: len(body) // 2]
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut off" else body)
        self.close_connection = fault == "cut off"

    def log_message(self, *arguments):
        pass


class StandIn(ThreadingHTTPServer):
    """Use it in a `with` block. Set `fault` to a function from a request to the name of a fault, or to None."""

    request_queue_size = socket.SOMAXCONN

    def __init__(self, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.latency = latency
        self.fault = lambda request: None
        self.requests = []
        self.refused = 0
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._counted = defaultdict(list)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients that are killed or cancelled leave broken connections."""

    def asked(self, method):
        """How often each subject was requested."""
        return Counter(request.subject for request in self.requests if request.method == method)

    def fail_in_turn(self, faults, share):
        """Spoil about this share of requests, but no one thing's more than twice."""
        chance, spoiled, self.faults_served = random.Random(1), Counter(), Counter()

        def fault(request):
            if chance.random() < share and spoiled[request.method, request.subject] < 2:
                spoiled[request.method, request.subject] += 1
                name = faults[self.faults_served.total() % len(faults)]
                self.faults_served[name] += 1
                return name
            return None

        self.fault = fault

    def respond(self, path, query, headers):
        with self._lock:
            request = Request(time.monotonic(), *self.route(path, query), query)
            self.requests.append(request)
            fault = self.fault(request)
            if fault in ("429", "429 with Retry-After"):
                return fault, 429, {} if fault == "429" else {"Retry-After": 1}, b"slow down"
            if fault in ("407", "504"):
                return fault, int(fault), {}, b"<html>Gateway error</html>"
            if fault == "redirect":
                return fault, 302, {"Location": f"{self.url}/moved?application_id={KEY}"}, b""
            return fault, *self.answer(request, headers, fault)

    def used(self, scope, seconds, now):
        return len(self._counted[scope]) - bisect_right(self._counted[scope], now - seconds)

    def admit(self, request, limits):
        """Count a request against the limits of each scope, or say how many seconds are left of one that it is over."""
        for scope, windows in limits.items():
            for seconds, most in windows.items():
                if self.used(scope, seconds, request.time) >= most:
                    self.refused += 1
                    return self._counted[scope][-most] + seconds - request.time
        for scope in limits:
            self._counted[scope].append(request.time)
        return None


class WargamingStandIn(StandIn):
    """`players` active accounts from `first` on, unless `ids` places them. The first five are the clan HERO."""

    def __init__(self, players=60, *, first=500_000_000, ids=None, rate=10_000, latency=0.0, tanks=12, garage=6):
        super().__init__(latency)
        self.rate = rate
        self._shape = (players, tanks, garage)
        simulation = pw.simulate.tank_totals(*self._shape)
        self.ids = list(ids or range(first + 1, first + 1 + 2 * players, 2))
        self._id_of = dict(zip(simulation.skills["player"].cast(int), self.ids, strict=True))
        self.skills = dict(zip(self.ids, simulation.skills["skill"], strict=True))
        self.nicknames = {account: f"Tanker_{number}" for number, account in enumerate(self.ids)}
        self.tanks = {account: {} for account in self.ids}
        self.hidden = set()
        self.clans = {7: ("HERO", self.ids[:5])}
        kinds = ("lightTank", "mediumTank", "heavyTank", "AT-SPG")
        self.vehicles = {
            tank: {"tank_id": tank, "name": f"Tank {tank}", "tier": 8 + n % 3, "type": kinds[n % 4], "nation": "other"}
            for n, tank in enumerate(sorted(set(simulation.rows["tank_id"])))
        }
        self._add(simulation.rows, self.ids, time.time() - 2 * DAY)

    def play(self, accounts, battles=5):
        """Have the accounts play in each of their tanks. Returns the rows that were added to their totals."""
        return self._add(pw.simulate.tank_totals(*self._shape, battles=battles).rows, set(accounts), time.time())

    def retire(self, account, days):
        for tank in self.tanks[account].values():
            tank["last_battle_time"] = int(time.time() - days * DAY)

    def _add(self, rows, accounts, when):
        accounts, added = set(accounts), []
        for row in rows.iter_rows(named=True):
            if (account := self._id_of[row.pop("account_id")]) in accounts:
                added.append({"account_id": account, **row})
                tank_id = row.pop("tank_id")
                blank = {"account_id": account, "tank_id": tank_id, "frags": None, "battle_life_time": 0, "all": {}}
                tank = self.tanks[account].setdefault(tank_id, blank)
                tank["last_battle_time"] = int(when)
                tank["battle_life_time"] += row.pop("battle_life_time")
                tank["all"] = {name: tank["all"].get(name, 0) + value for name, value in row.items()}
        return added

    def route(self, path, query):
        subject = query.get("account_id") or query.get("search") or query.get("clan_id", "")
        return path.removeprefix("/wotb/").removesuffix("/"), subject

    def answer(self, request, headers, fault):
        def error(message, value=None):
            return 200, {}, {"status": "error", "error": {"code": 407, "message": message, "value": value}}

        key = request.query.get("application_id")
        if key != KEY:
            return error("INVALID_APPLICATION_ID", key)
        if fault and fault.isupper():
            return error(fault.replace("KEY", key), key)
        if self.admit(request, {"key": {1: self.rate}}) is not None:
            return error("REQUEST_LIMIT_EXCEEDED")
        subjects = request.subject.split(",")
        if len(subjects) > (1 if request.method == "tanks/stats" else 100):
            return error("ACCOUNT_ID_LIST_LIMIT_EXCEEDED")
        match request.method:
            case "account/list" | "clans/list" if len(request.subject) < 2:
                return error("NOT_ENOUGH_SEARCH_LENGTH", request.subject)
            case "account/list":
                names = self.nicknames.items()
                data = [{"account_id": id, "nickname": n} for id, n in names if n.lower() == request.subject.lower()]
            case "account/info":
                data = {id: self._account(int(id)) for id in subjects}
            case "tanks/stats":
                tanks = None if int(request.subject) in self.hidden else self.tanks.get(int(request.subject))
                data = {request.subject: json.loads(json.dumps(list(tanks.values()))) if tanks else None}
            case "encyclopedia/vehicles":
                data = self.vehicles
            case "clans/list":
                start = 100 * (int(request.query.get("page_no", 1)) - 1)
                tags = [{"clan_id": id, "tag": tag} for id, (tag, _) in self.clans.items()]
                data = [clan for clan in tags if request.subject.upper() in clan["tag"]][start : start + 100]
            case "clans/info":
                data = {id: self._clan(int(id), request.query.get("extra") == "members") for id in subjects}
            case _:
                return error("METHOD_NOT_FOUND")
        return 200, {}, {"status": "ok", "meta": {"count": len(data)}, "data": data}

    def _account(self, account):
        if account not in self.nicknames:
            return None
        tanks = self.tanks[account].values()
        return {
            "account_id": account,
            "nickname": self.nicknames[account],
            "last_battle_time": max((tank["last_battle_time"] for tank in tanks), default=0),
            "statistics": {"all": {"battles": sum(tank["all"]["battles"] for tank in tanks)}},
        }

    def _clan(self, clan, with_members):
        if clan not in self.clans:
            return None
        tag, members = self.clans[clan]
        listed = {str(account): {"account_id": account} for account in members} if with_members else None
        return {"clan_id": clan, "tag": tag, "name": tag.title(), "members": listed}


class RiotStandIn(StandIn):
    """Ten players, `Player 0#EUW` and so on, who play all `matches` together."""

    def __init__(self, matches=30, *, limits=None, method_limits=None, latency=0.0):
        super().__init__(latency)
        self.limits, self.method_limits = limits or {1: 10_000}, method_limits or {10: 20_000}
        self.key, self.bad_key_status = KEY, 403
        self.matches, self.timelines, self.withheld = {}, {}, set()
        self.play(matches)

    def play(self, matches):
        for number in range(len(self.matches), len(self.matches) + matches):
            match_id = f"EUW1_{1000 + number}"
            self.matches[match_id], self.timelines[match_id] = _match(match_id, number)

    def route(self, path, query):
        match [unquote(step) for step in path.split("/")[1:]]:
            case ["riot", "account", "v1", "accounts", "by-riot-id", name, tag]:
                return "account", f"{name}#{tag}"
            case ["lol", "match", "v5", "matches", "by-puuid", puuid, "ids"]:
                return "ids", puuid
            case ["lol", "match", "v5", "matches", match_id]:
                return "match", match_id
            case ["lol", "match", "v5", "matches", match_id, "timeline"]:
                return "timeline", match_id
        return "unknown", path

    def answer(self, request, headers, fault):
        if headers.get("X-Riot-Token") != self.key:
            return self.bad_key_status, {}, f"Forbidden: {headers.get('X-Riot-Token')}".encode()
        scopes = {"App": self.limits, request.method: self.method_limits}
        wait = self.admit(request, scopes)
        sent = {}
        for (scope, limits), name in zip(scopes.items(), ("App", "Method"), strict=True):
            sent[f"X-{name}-Rate-Limit"] = ",".join(f"{most}:{seconds}" for seconds, most in limits.items())
            sent[f"X-{name}-Rate-Limit-Count"] = ",".join(f"{self.used(scope, s, request.time)}:{s}" for s in limits)
        if wait is not None:
            return 429, {**sent, "Retry-After": int(wait) + 1}, b"Rate limit exceeded"
        if request.subject in self.withheld or fault in ("400", "403"):
            return int(fault or 403), sent, b"Forbidden"
        found = self._find(request)
        return (404, sent, b"Not found") if found is None else (200, sent, found)

    def _find(self, request):
        if request.method == "account":
            accounts = {f"player {slot}#euw": {"puuid": f"puuid-{slot}"} for slot in range(10)}
            return accounts.get(request.subject.lower())
        if request.method == "ids":
            start, count = int(request.query.get("start", 0)), int(request.query.get("count", 20))
            queue = request.query.get("queue")
            ids = [id for id, match in self.matches.items() if queue in (None, str(match["info"]["queueId"]))]
            return ids[::-1][start : start + count] if count <= 100 else None
        return {"match": self.matches, "timeline": self.timelines}.get(request.method, {}).get(request.subject)


def _match(match_id, number):
    chance = random.Random(number)
    blue_wins, seconds = chance.random() < 0.5, chance.randint(1400, 2200)
    started = (1_700_000_000 + number * 3600) * 1000
    positions = ("TOP", "JUNGLE", "MIDDLE", "BOTTOM", "UTILITY")
    typical = {
        "kills": 5,
        "deaths": 5,
        "assists": 8,
        "goldEarned": 11_000,
        "totalDamageDealtToChampions": 18_000,
        "totalDamageTaken": 20_000,
        "totalMinionsKilled": 150,
        "neutralMinionsKilled": 20,
        "visionScore": 30,
        "timeCCingOthers": 25,
    }
    players = [
        {
            "participantId": slot + 1,
            "puuid": f"puuid-{slot}",
            "riotIdGameName": f"Player {slot}",
            "riotIdTagline": "EUW",
            "teamId": 100 if slot < 5 else 200,
            "teamPosition": positions[slot % 5],
            "championName": f"Champion{slot}",
            "win": blue_wins == (slot < 5),
            **{stat: round(mean * chance.lognormvariate(0, 0.3)) for stat, mean in typical.items()},
        }
        for slot in range(10)
    ]
    metadata = {"matchId": match_id, "participants": [player["puuid"] for player in players]}
    info = {
        "gameCreation": started,
        "gameStartTimestamp": started,
        "gameEndTimestamp": started + seconds * 1000,
        "gameDuration": seconds,
        "gameMode": "CLASSIC",
        "gameType": "MATCHED_GAME",
        "gameVersion": "14.1.1.1",
        "mapId": 11,
        "platformId": "EUW1",
        "queueId": 440 if number % 3 == 0 else 420,
        "participants": players,
    }
    rates = {"totalGold": 350, "xp": 420, "minionsKilled": 6, "jungleMinionsKilled": 1}
    frames = [
        {
            "timestamp": minute * 60_000,
            "events": [],
            "participantFrames": {
                str(id): {
                    "participantId": id,
                    **{k: round(minute * v * chance.uniform(0.8, 1.2)) for k, v in rates.items()},
                }
                for id in range(1, 11)
            },
        }
        for minute in (0, 14, 15)
    ]
    return {"metadata": metadata, "info": info}, {"metadata": metadata, "info": {"frames": frames}}
