"""What exports call things. A name only makes a column a candidate: its values decide.

Patterns are matched against `words(name)`, and a space in one also matches no space (`player id`, `playerid`).
"""

import re
import unicodedata
from functools import cache, lru_cache

_SYMBOLS = dict.fromkeys(("+/-", "+/\N{MINUS SIGN}", "+-", "±"), " plus minus ") | {"%": " pct ", "#": " no "}
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_GLUED = re.compile(
    r"\b(player|opponent|opp|home|away)(?=team)"
    r"|\b(home|away|heim|gast|auswarts|thuis|uit|hemma|borta)(?=score|goals|points|team|mannschaft|verein|tore|ploeg|lag)"
    r"|(?<=[a-z]{3})()(?=nummer\b)"
)
_WORD = re.compile(r"\d+|[^\W\d_]+")


def spelled_out(name: str) -> str:
    """`Win%` as `win pct`, and `teamId` as `team id`."""
    for symbol, word in _SYMBOLS.items():
        name = name.replace(symbol, word)
    return _HUMP.sub(" ", name).lower()


def unaccented(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


@lru_cache(maxsize=1 << 14)
def words(name: str) -> str:
    """A name as lower-case words and numbers, without accents."""
    return _GLUED.sub(r"\1\2\3 ", " ".join(_WORD.findall(unaccented(spelled_out(name)))))


def shorter_names(name: str) -> list[str]:
    """What else a name may be taken for: `stats.minutes` for `minutes`, and `teams.name` for `team name`."""
    found, steps = [PREFIX.sub("", words(name))], [each for each in map(words, name.split(".")) if each]
    if len(steps) > 1 and steps[-1] in ("default", "en", "full", "value"):
        return shorter_names(name.rpartition(".")[0])
    for cut, parent in enumerate(steps[:-1], 1):
        if compiled(OF_ONE_SIDE).search(parent):
            break
        rest = " ".join(steps[cut:])
        thing = "team" if parent == "side" else singular(parent)
        found.append(f"{thing} {rest}" if compiled(OF_ANYTHING).fullmatch(rest) else rest)
    return found


def singular(table: str) -> str:
    """What one row of a table is, from the table's `words`: `player` for `player info`, and `match` for `matches`."""
    table = " ".join(compiled(_ABOUT_TABLES).sub("", table).split())
    return re.sub(
        r"(?<=ch)es$|(?<=hero)es$|(?<=jogador)es$|(?<=jugador)es$|(?<!s)s$", "", table.replace("people", "person")
    )


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{unaccented(pattern).replace(' ', ' ?')})\b")


# What exports put before a name that means the same without it.
PREFIX = re.compile(r"^(?:(?:player|play|stats?|statistics|core|i f) )+")

# Whole names. In a tuple, the likeliest come first.
_ID = "(id|uid|guid|uuid|key|code|slug)"
_NUMBER = "(no|nr|num|number|nummer|numero|index)"
_PERSON = (
    "(player|athlete|skater|goalie|batter|hitter|batsman|pitcher|bowler|person|account|user|summoner|member|participant"
    "|competitor|fighter|wrestler|driver|rider|atleta|pelaaja|spiller|oyuncu"
    "|spieler(in)?|joueu(r|se)|jugadora?|jogadora?|giocatore|speler|spelare|gracz|zawodnik|игрок|选手|選手|선수)"
)
_TEAM = (
    "(team|club|squad|franchise|school|clan|org|equipo|equipe|clube|mannschaft|verein|squadra|ploeg|lag|joukkue|takim"
    "|druzyna|команда|球队|チーム|팀)"
)
_GAME = "(game|match|fixture|contest|replay|demo|battle|scrim|spiel|partido|partida|partita|jogo|wedstrijd|матч)"
_LABEL = "((display|full|short|long|common|nick) )?(name|abbreviation|abbrev|abbr|tricode|tag|nome?|nombre)"
_OTHERS = (
    "(opp|oppt|opponents?|opposing|opposition|enemy|against|their|them|vs|versus|rival|gegner|adversaire"
    "|adversario|avversario)"
)
OF_ONE_SIDE = f"{_OTHERS}|home|away|visitor|radiant|dire|blue|red|orange|winner|loser|\\d"
_ABOUT_TABLES = "info|infos|ids|details?|data|meta|stats|statistics|list|all|raw|clean(ed)?|master|table|dim|csv|\\d+"
OF_ANYTHING = f"{_ID}|{_LABEL}|title"
PERSON, TEAM, OF_AN_OPPONENT = _PERSON, _TEAM, _OTHERS

PLAYER_ID = (
    f"(.* )?{_PERSON} {_ID}|{_ID} {_PERSON}",
    "puuid|xuid|steam (id)?( 64)?|gsis id|element|pid|unique id",
    f"{_PERSON}|id",
)
PLAYER_NAME = (
    f"(.* )?{_PERSON} (display|full) name",
    f"{_PERSON}( name| nick(name)?| tag| handle)?|(full|disp(lay)?) (name|nm)"
    f"|gamer tag|riot id( game name)?|(name|nombre|nome?) {_PERSON}|apelido|{_PERSON} (nombre|nome?)",
    "name|nombre|nome?|naam|имя|ign|handle|nick(name)?|persona name|web name|battle tag|alias|who|navn|namn"
    "|nimi|姓名|名前|이름",
    f"(.* )?{_PERSON}( .*)? name|.* {_PERSON}|{_PERSON}s|starters",
)
FIRST_NAME = f"({_PERSON} )?(first|given|fore) names?|name first|first|vorname|prenom"
LAST_NAME = f"({_PERSON} )?(last|family|second|sur) name|name last|last|nachname|nom|apellidos?|cognome|sobrenome"
TEAM_ID = (f"{_TEAM} {_ID}|{_ID} {_TEAM}", f"{_PERSON} {_TEAM} {_ID}")
TEAM_NAME = (
    f"{_TEAM} (display|full) name",
    f"({_PERSON} )?{_TEAM}( name| nome?| nombre)?|(name|nombre|nome?) {_TEAM}",
    f"({_PERSON} )?{_TEAM} {_LABEL}|tm|(recent|own|our|my|for|batting) team|playing for|team innings",
    f"{_TEAM} (city|location)",
)
NATION = "country|nation"
MATCHUP = "match up"
FIXTURE = f"match up|teams|{_GAME}( name| title)?"
OPPONENT = (f"{_OTHERS}( {_TEAM})?( {_ID}| {_LABEL})?|bowling team",)
GAME = (
    f"{_GAME} ({_ID}|checksum|hash)|{_ID} {_GAME}|game pk|gid",
    f"(.* )?({_GAME}|map( stats)?) {_ID}",
    f"{_GAME}( {_NUMBER}| name| title| url| link)?",
    f"(event|series) {_ID}|id",
)
GAME_OF_SERIES = (f"(map|game|set|leg)( {_NUMBER})?( in series)?", f"map( name| {_ID})", "(start |kick off )?time")
EVENT = "(tournament|event|stage|phase|(match|game) type)( name| title)?"
ROUND = (
    f"(game |match )?(week|day)( {_NUMBER})?|round( {_NUMBER})?|gw|wk|rd|spieltag|jornada|journee|rodada|giornata",
)
PART_OF_GAME = f"(period|quarter|qtr|half|over|ball|inning|minute|tick|event type|play id|situation)( {_NUMBER})?"
SERIES = (f"series( {_ID})?", f"match( {_ID})?")
DATE = (
    f"({_GAME} )?(date|day)|datum|fecha|data",
    "(.* )?(date|(start|end|kick off) time|time stamp|created|creation|played).*",
)
NOT_THE_GAMES_DATE = (
    "birth(date|day)?|born|dob|nacimiento|updated?|modified|scraped|debut|joined|contract|expir.*|founded"
)
PERIOD = ("patch( .*)?|(game )?version", "season( year| id| name)?|saison|temporada", "year( id)?|split")
_LEAGUE = "(league|lg|liga|ligue|competition|comp|division)"
LEAGUE = (f"{_LEAGUE}( name)?", f"{_LEAGUE} {_ID}", "(team |event )?region|conference")
GENDER = "gender|sex|sexo|sexe|genero|geschlecht"
MODE = ("(game |match |map )?(mode|variant)( name| category)?|game type|play list( name| id)?|format|queue( id)?",)
ROLE = (
    f"({_PERSON} |team |primary |main )?(position|pos|posicion|posicao|poste|posizione|positie|pozycja)",
    f"({_PERSON} |team |primary |main )?(role|rolle|ruolo|lane)",
    "(.* )?(role|position|pos)( group| abbreviation| abbr| code| type| [qp] \\d)",
    "(.* )?(role|position|pos|posicao|posicion)( name| id)?|element type|p",
)
FARM = "last hits|lh"
PICKS = "hero|agent|champion|champ|character|operator|legend|god|brawler|tank|vehicle|ship|class"
CHARACTER = (f"({PICKS})s? name", f"({PICKS})s?( id)?")
SIDE = (
    "(team |starting )?(side|colou?r|faction)|home (or )?(away|road)|h a|(is |was |at )?(home|radiant|blue)( game)?",
    "(team )?(venue|location|loc|ground)|(is )?away",
)
_LENGTH = "(duration|length|time|minutes|mins?|seconds)"
_UNIT = "( in)?( (s|secs?|seconds|ms|m|mins?|minutes|h|hours))?"
GAME_LENGTH = (f"(({_GAME}|map) )?(duration|length){_UNIT}|({_GAME}|map) {_LENGTH}{_UNIT}",)
TIME_PLAYED = (
    "(total |num )?(minutes|mins?|mp|toi|tog|tof|minuten|minutos|minuti|minuter|minuty|seconds|secs|hours|минуты)"
    f"( played| jugados| jogados)?{_UNIT}( pct)?( per game)?|mpg|time{_UNIT}",
    "(total |pct |percent(age)? )?(of )?((time|game|match) played|time on (ice|court|field|floor|pitch|ground)"
    f"|(play|playing|ice) time|tempo jogado|tiempo( jugado)?|temps de jeu|spielzeit|speltid){_UNIT}"
    "( pct| percentage| per game)?|pct played",
)
ROUNDS = ("(total |num )?(rounds|rnds?|sets|quarters|qtrs)( played)?|sp",)

_WIN = "(wins?|won|winner|winning|victory|victorious)"
_ANY_RESULT = f"({_WIN}|results?|outcome|decision|ergebnis|resultado|resultat|risultato|uitslag|sieg|sieger)"
RESULT = (
    f"((is|has|did|team|player|game|map) )?({_WIN}|result|outcome)|w l( [dt])?|w d l|win (or )?(loss|lose)|res|ftr|w",
    rf".*{_ANY_RESULT}(\b.*| (team|side|name|id).*)",
)
PLACE = (
    f"(({_TEAM}|final|win|match|game) )?(placement|place|placing|finish(ed|ing)?)( position| place| order)?"
    "|(final|finish|finishing|team|squad) (position|pos|rank|standing)|position order|platz(ierung)?|puesto"
    "|colocacao|место",
    "rank|position|pos|result|standing",
)
ENTRANTS = (
    "((num|n|no|number|total)( of)? )?(teams|squads|players|groups|entrants|starters)( count)?|max place"
    "|(game|field|lobby) size"
)
DEFEAT = "((is|team) )?(lose|loss|lost|loser|defeat)"
SCORELINE = ("(final |match |game |map |set )?(score|score line|result|ergebnis|resultado|resultat|sets|final)",)
# Where a goal can be worth two points, the points decide.
_SCORES = (
    "(score|result|placar|marcador|endstand|ergebnis|uitslag|ft)",
    "(points|pts|puntos|pontos|punkte)",
    "(goals?|runs|rounds|sets|gol(e?s)?|tore|buts)",
)
_SCORE = f"({'|'.join(_SCORES)})"
ANY_SCORE = f"{_SCORE}|g"
OWN_SCORE = (
    *(f"(team|tm|our|my) {each}( won| for| scored)?|{each} (for|won|team|us)" for each in _SCORES),
    "own (score|points|pts)|gf|pf|us|for|won",
    f"{_SCORE}( scored)?",
)
OTHER_SCORE = (f"{_OTHERS}( team)? {_SCORE}( won)?|{_SCORE} ({_OTHERS}|lost|conceded|allowed)|ga|pa|them|against|lost",)
SCORING = ("goals( scored)?|gls|tore|buts|goles|gols", "points|pts|puntos|punti|punkte|pontos", "runs", "g|(b )?r")
# Each pair of sides, as the words that stand for them in names and in cells.
HOME = (
    "home|h|host|local|casa|mandante|heim|domicile|thuis|hemma",
    "away|a|vis|visitor|visiting|road|guest|v|r|visitante|fora|gast|auswarts|exterieur|ospite|trasferta|uit|borta",
)
PLAYING_SIDES = (HOME, ("radiant", "dire"), ("blue", "red|orange"))
WINNERS = ("winner|winners|winning|win|w", "loser|losers|losing|lose|l")
NUMBERED = ("1|one", "2|two")
SIDES = (*PLAYING_SIDES, NUMBERED, ("a", "b"), ("r", "b"), ("r", "d"), ("0", "1"), ("100", "200"), WINNERS)
_WHOLE_GAME = "(final|ft|full time|total)"
SIDE_SCORE = tuple(
    f"((teams?|t|game|match|{_WHOLE_GAME}) )?({{side}})( {_TEAM})?( {_WHOLE_GAME})? {each}( scored)?"
    f"|({_WHOLE_GAME} )?{each}( {_WHOLE_GAME})?( {_TEAM})? ({{side}})|(ft )?({{side}}) g"
    for each in _SCORES
)
SIDE_TEAM = (
    f"(({_TEAM}s?|t|game|match) )?({{side}})( {_TEAM})?( api| neutral)?( {_ID}| {_LABEL})?"
    f"|{_TEAM} ({_ID}|{_LABEL}) ({{side}})"
)
SIDE_WIN = f"((teams?|t|p|player|game|match|did) )?({{side}})( {_TEAM})? {_WIN}"
SIDE_FLAG = "((is|was|at) )?({side})( game| team)?"

_GAMES = "(games|matches|battles|maps)"
GAMES = (
    f"((total|num|n|no( of)?) )?{_GAMES}( played| completed| finished| count| total)?"
    "|gp|apps|appearances|played|pld|spiele|pj",
    "g|mp|m|mat|p",
)
WINS = (f"((total|num|team|{_GAMES}|match|game) )?(wins|won)|w|win|victories|siege",)
LOSSES = (f"((total|num|team|{_GAMES}|match|game) )?(los+e?s+e?s?|lost)|l|defeats|niederlagen",)
DRAWS = (f"((total|{_GAMES}) )?(draws?|drawn|ties|tied)|d|t|otl|ot losses",)
WIN_RATE = (
    "((team|match|game|map) )?(win(ning|s)?|w|wl) (rate|ratio|pct|percent(age)?)( pct)?|wr( pct)?|pct (wins?|won)",
)
SAVES = "(total |(goalie|keeper|goalkeeper|gk|goals?) )?(saves|sv)"
SAVE_SHARE = "(save|saves|sv) (pctg?|percent(age)?|share|rate)"
SHOTS_FACED = "shots? (on (target|goal) )?(against|faced)|sot a|sa"
CONCEDED = "goals? (against|conceded|allowed)|ga"
SEASON_SO_FAR = "avg|ba|obp|slg|ops|era"
_STAT = "(stats?|statistics?|metrics?|variable|measure)"
STAT_LABEL = f"{_STAT}( name| type| key| title| label| code)?"
STAT_VALUE = (f"({_STAT} )?(value|val|amount|valor|valeur|wert)( num(ber|eric)?)?", f"({_STAT} )?(count|total)|{_STAT}")
ABSENT = "did not play|dnp|(is )?(inactive|absent|scratched)"
PRESENT = "played|did play|appeared|participou|jugo"

# Words anywhere in a name.
ANY_LABEL = f"{_STAT}|name|type|key|label|title|category|event|action|skill|attribute|estadistica|statistik"
NAMING = f"{_PERSON}|name|nombre|nome?"
NOT_THE_PLAYER = (
    f"{_OTHERS}|{_TEAM}|first|last|family|of the|hero|champion|agent|character|map|event|league|tournament|competition"
    "|venue|stadium|arena|referee|umpire|coach|manager|position|role|country|file|win|loss|mvp|mom|motm"
)
PLUS_MINUS = "plus minus|mas menos|plus moins|piu meno"
IDENTIFIER = (
    f"{_ID}s?$|^(id|uid|guid|uuid)|jersey|shirt|sweater|jumper|guernsey|dorsal|camisa|trikot|maillot|uniform|slot"
    f"|(no|nr|num|number|nummer|numero)$|^({_PERSON} )?index$|^unnamed|^(column|field) \\d+$"
    f"|({_GAME}|map|round|row|set) {_NUMBER}|^(item|backpack|perk|rune|spell|summoner|ability) (\\d+|neutral)$"
    "|(batting|pick|draft) (order|position|pos)"
    "|^(rk|row|game|match|stint|season|year|month|day|week|gw|round|patch|version|innings?)$"
)
CIRCUMSTANCE = (
    "age|born|birth|height|weight|salary|price|cost|^value$|market value|transfers?|selected|draft"
    "|attendance|pings?|icon|augment"
    "|starter|^start$|starts|started|^gs$|captain|^is|^was|active|available|camera|sensitivity|^(.* )?level$"
    "|leaver|odds"
    "|^(season|game|match) type$|roster|subs?$|substitut(e|ed|ion)|order$|party|lobby|cluster|^x p$"
    "|^(home|away)$|^(last \\d+|rolling|prev(ious)?|proj(ected)?)|days? (off|rest)|rest days"
    "|career|cumulative|to date|so far|^season|hgt|ht$|^wt$|reach|experience years|years (pro|of)"
    "|temp(erature)?|wind|weather"
    "|preco|precio|prix|preis|edad|idade|altura|peso|titular|substituido|suplente|mando|capitan|latitude|longitude"
)
STANDING = "rank|ranking|placement|place|standings?|seed|elo|mmr|csr|sr|rr|lp|trophies|mastery|tier"
LEAK = (
    f"{PLUS_MINUS}|^pm$|net (rating|rtg)|margin|(point|pts|goal|score|round|run)s? diff(erence|erential)?|on off"
    f"|^((total|num|team|{_GAME}|{_GAMES}|map|rounds?|sets?|series|ot) )?({_WIN}|los+e?s+e?s?|lost|lose|draws?|ties)$"
    "|^(?!.*(face off|duel|aerial|tackle|draw))(.* )?win (rate|ratio|pct|percent(age)?|streak|shares?"
    "|bonus|and)|(game|match) winning|^gwg$|^gw goals|winning goals?"
    "|(ot|overtime) goals|empty net"
    "|mvps?( count)?$|^(net|diff)$"
    "|(man|player) of the|^[mp]otm$|clean sheets?|shut outs?|surviv(ed|es|als?)|^bonus$|result|outcome"
    "|(goals?|points|pts) (conceded|against|allowed)|^on (ice|x?g)|^off ice|gols sofridos|goles (encajados"
    "|recibidos)|gegentore"
    "|nexus|inhibitors? (lost|takedowns)|turrets lost"
)
TEAM_FIGURE = f"^({_TEAM}|tm|opp|opponents?)|(home|away|visitor) (team|score|goals|points)"
EXPERIENCE = "(total |avg |average )?(xp|exp|experience)"
SUMMARY = (
    "rating|rtg|fantasy|fpts|(dk|fd|draft kings|fan duel) (points|pts)|game score|gm sc|^(pie|per|eff|pir|bpm|vorp|ws)$"
    "|^bps$|ict index|^kda( ratio)?$|^kd a$|impact|votes|grade|^[dt]d [23]$|(double|triple) doubles?"
    "|net points|^nota$|^(player|performance|total) score$|^(influence|creativity|threat)$|^(eval(uation)?"
    "|valutazione|val)$"
    "|(fp|dkp|fdp|war)$|^(dkp|fdp)|super coach|dream team|^dfs|^(af|sc|valuation|valoracion|efficiency)$"
)
SITUATION = "ev|even( strength)?|pp|power play|sh|short handed|man (up|down)"
POINTS = "points|pts|pontos|puntos|punti|punkte"
RECORD = "max|maximum|best|longest|highest|most|record"
PERCENT = "pctg?|perc|percent(age)?|per$"
RATE = (
    f"{PERCENT}|rate|ratio|share|avg|average|mean|per|accuracy|efficiency|participation"
    "|economy|speed|rating"
    "|.*(per(min|minute|game|round)|share|pct|percent|rate)$|^[a-z]{1,3}p[mgr]$"
    "|^(adr|acs|kast|kd|kda|kp|csm)$|^p 90|(at|diff|[a-z]d) (10|14|15|20|25)$"
)

# Cells.
TOTAL_ROWS = frozenset(
    {"team", "total", "totals", "team total", "team totals", "opponent totals", "opponents", "sum", "average", "extras"}
)
NOBODY = frozenset({"0", "-1", "4294967295", "anonymous", "unknown", "bot"})
WHOLE = frozenset({"all", "both", "overall", "total", "tot", "all maps", "all heroes", "game", "match", "full game"})
DRAWN = frozenset({"draw", "drawn", "tie", "tied", "d", "x", "empate", "nul", "remis", "unentschieden", "pareggio"})
UNDECIDED = frozenset({"no result", "nr", "abandoned", "cancelled", "none", "na", "n/a", "-"})
GENDERS = frozenset(
    {"m", "w", "f", "men", "women", "male", "female", "mens", "womens", "men's", "women's", "boys", "girls"}
)
BENCH = frozenset({"sub", "substitute", "bench", "alternate", "reserve", "interchange", "int", "i", "s"})
STATUSES = BENCH | {"starter", "starting", "start"}
