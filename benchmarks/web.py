"""The API's request rate beside an empty route's, how soon pages answer, and how long an export takes.

All load goes to servers that this module starts on 127.0.0.1. The request rates need `wrk`.
"""

import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import polars as pl

import pullweight as pw
from benchmarks.harness import real, report

CLIENTS, REQUESTS, ROUND_SECONDS, MOST_ROUNDS = 32, 50_000, 4, 20
PAGES_OF_A_KIND = 12

EMPTY_SERVER = """
import sys, fastapi, uvicorn
app = fastapi.FastAPI()

@app.post("/api/score")
async def empty():
    return {}

uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", access_log=False)
"""
POST = """
wrk.method, wrk.body, wrk.headers["Content-Type"] = "POST", [==[{body}]==], "application/json"
"""


@contextmanager
def server(*arguments):
    """Run Python with these arguments and then a free port, and yield the address once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([sys.executable, *map(str, arguments), str(port)], stderr=subprocess.DEVNULL)
    try:
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(transport=httpx.HTTPTransport(retries=7), timeout=600) as client:
            client.get(f"{address}/api/health")
        yield address
    finally:
        process.terminate()
        process.wait()


def pullweight_server(*arguments):
    return server("-m", "pullweight", "serve", *arguments, "--port")


def load(address, script, clients=CLIENTS, seconds=ROUND_SECONDS):
    """The requests that wrk got through, and how many of them failed."""
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "--timeout", "10s", "-s", script, f"{address}/api/score"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    faults = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", output)
    return int(re.search(r"(\d+) requests in", output)[1]), sum(map(int, re.findall(r"\d+", " ".join(faults))))


def request_rates(folder):
    rows = pw.simulate.league().rows
    script = folder / "post.lua"
    script.write_text(POST.format(body=json.dumps(rows.head(10).with_columns(pl.col("date").cast(str)).to_dicts())))
    for method in ("wss", "sheep", "impact"):
        pw.fit(rows, method).save(folder / "model.json")
        with server("-c", EMPTY_SERVER) as empty, pullweight_server("--model", folder / "model.json") as ours:
            _, errors = load(ours, script)
            rounds = done = baseline = 0
            while (done < REQUESTS or rounds < 3) and rounds < MOST_ROUNDS:
                count, failed = load(ours, script)
                rounds, done, errors = rounds + 1, done + count, errors + failed
                baseline += load(empty, script)[0]
            alone, _ = load(ours, script, clients=1)
        rates = f"{done / rounds / ROUND_SECONDS:,.0f} and {baseline / rounds / ROUND_SECONDS:,.0f} a second"
        job = f"{method}: score ten simulated players"
        report(f"{job}, against an empty route", f"{done / baseline:.2f} ({rates})", 0.25, done >= baseline / 4)
        report(f"{job}, errors", f"{errors} in {done:,} from {CLIENTS} clients", 0, not errors and done >= REQUESTS)
        report(f"{job}, one client", f"{1000 * ROUND_SECONDS / alone:.1f} ms a request")


def page_times(oracle):
    """Each page is asked for once, so that no cache helps. The pages are the first of each kind that links lead to."""
    started = time.perf_counter()
    with pullweight_server(oracle) as address, httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        report("serve: start on lol/oracle", f"{time.perf_counter() - started:.1f} s")
        times = {}

        def get(kind, path):
            before = time.perf_counter()
            text = client.get(path).raise_for_status().text
            times.setdefault(kind, []).append(time.perf_counter() - before)
            return text

        def follow(method, kind, pages):
            slugs = dict.fromkeys(re.findall(rf'/{kind}/([\w-]+)\.html"', "".join(pages)))
            return [get(kind, f"/{method}/{kind}/{slug}.html") for slug in list(slugs)[:PAGES_OF_A_KIND]]

        # Those with the most games, whose pages are the slowest.
        players = re.findall(r'"([\w-]+-[0-9a-f]{12})"', client.get("/assets/players.js").text)[:PAGES_OF_A_KIND]
        for method in client.get("/api/health").json()["methods"]:
            board = get("leaderboard", f"/{method}/leaderboard/all.html")
            for slug in re.findall(r'value="((?:20\d\d|lec|lcs|aphelios)-[0-9a-f]{12})"', board):
                get("leaderboard", f"/{method}/leaderboard/{slug}.html")
            for slug in players:
                get("player", f"/{method}/player/{slug}.html")
            follow(method, "team", [get("teams", f"/{method}/teams/all.html").replace('"team/', '"/team/')])
            for end in ("", "-month", "-whole"):
                get("awards", f"/{method}/awards/all{end}.html")
            get("compare", f"/{method}/compare/all.html")
            series = follow(method, "series", [get("matches", f"/{method}/matches/all.html")])
            follow(method, "game", series)
            cohorts = get("cohorts", f"/{method}/cohorts/all.html")
            follow(method, "cohort", [*re.findall(r"<a [^>]*>all together", cohorts), cohorts])
        for _ in range(200):
            if "To grade a game" in get("evaluation", "/wss/evaluation/all.html"):
                break
            time.sleep(1)
    for kind, seconds in times.items():
        slowest, median = 1000 * max(seconds), 1000 * sorted(seconds)[len(seconds) // 2]
        result = f"{slowest:.0f} ms (median {median:.0f} ms of {len(seconds)})"
        report(f"serve: slowest {kind} page", result, "200 ms", slowest < 200)


def timed_report(*arguments, folder):
    started = time.perf_counter()
    command = [sys.executable, "-m", "pullweight", "report", *map(str, arguments), "-o", folder]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started, f"{len(list(folder.rglob('*.html'))):,} pages"


def export_times(oracle, folder):
    seconds, pages = timed_report(oracle, "--where=league=LCK", "--where=year=2023", folder=folder / "site")
    report("report: the largest season (LCK 2023) of lol/oracle", f"{seconds:.1f} s ({pages})", "30 s", seconds < 30)

    rows = pl.read_csv(next(Path(oracle).glob("2023*")), infer_schema=False).with_columns(
        day=pl.col("date").str.head(10)
    )
    match_day = pl.lit(rows.filter(league="LCK")["day"].max())
    for option in ([f"--ledger={folder}/ledger.json"], []):
        (data := folder / f"data{len(option)}").mkdir()
        times = []
        for name, days in (("before", pl.col("day") < match_day), ("match-day", pl.col("day") == match_day)):
            rows.filter(days).drop("day").write_csv(data / f"{name}.csv")
            times.append(timed_report(data, "--where=league=LCK", *option, folder=folder / f"site{len(option)}")[0])
        first, again = times
        job = f"report: LCK 2023 again after a match day, {'with' if option else 'without'} a ledger"
        report(job, f"{again / first:.2f} of the first ({again:.1f} s and {first:.1f} s)", 0.33, again <= first / 3)


def main():
    with tempfile.TemporaryDirectory() as folder:
        if shutil.which("wrk"):
            request_rates(Path(folder))
        else:
            print("skipped: the request rates need wrk")
        if oracle := real("lol/oracle"):
            page_times(oracle)
            export_times(oracle, Path(folder))


if __name__ == "__main__":
    main()
