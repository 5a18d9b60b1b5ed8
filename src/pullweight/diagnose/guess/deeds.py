"""What the name of a stat says: whether it counts good deeds or mistakes, in any sport or game."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pullweight.diagnose.guess.vocabulary import compiled, unaccented


class Deed(NamedTuple):
    good: bool
    sure: bool = True
    """Not so where games use the name for different things: the data may then overrule it."""
    main: bool = False
    """Whether it is what fans count first."""
    scoring: bool = False
    """Whether games are won by it."""


def _any(*lists: str) -> str:
    """A pattern from lists of smaller ones, with commas between them."""
    return "|".join(each.strip() for words in lists for each in words.split(",") if each.strip())


_FOULS = "(fouls?|frees?|free kicks?|penalt(y|ies)|pen|pk|pf|charges?|faltas?|fautes?|falli|offsides?)"
_LOSSES = "(turnovers?|errors?|fumbles?|misses|outs?)"
# Good deeds that are named after the other side's mistake.
_TURNED = _any(
    f"{_FOULS}( .*)? (drawn|won|for|suffered|received|earned|provoked|saved?s?|scored|made|goals?|stopped|kills?)",
    f"{_FOULS} (recibid.s|sofrid.s|recebid.s|provoquees?|subies|subiti|a favor|rv), (drawn|won) {_FOULS}",
    f"(was )?fouled, forced {_LOSSES}, {_LOSSES} (forced|won|created|caused|gained|recover(ed|y|ies))",
    "caused? turn overs?, charges taken, fouls on, (kills?|k) (to )?deaths? (ratio|diff(erence)?)",
    "assists? (to )?turnovers? ratio, prevented",
)
# How someone moved or was equipped, or what came their way.
_NEITHER = _any(
    "distance, speed, velocity, boosts?, pads, overfill, (damage|dmg|heal(ing)?|hits?)( .*)? (taken|received)",
    "(shots?|balls?|batters?|points?|bp|sot) (faced|against), purchased, bought, spent$, usage",
)
_BAD = _any(
    "miss(es|ed)?, fail(s|ed|ures?)?, lost, loss(es)?, conceded, allowed, against, unsuccessful, incomplet(e|ions?)",
    "inaccurate, ineffective, bad, poor, wasted, unforced, deaths?, died, dead, times (killed|downed|tackled|sacked)",
    "suicides?, team (kills?|damage), friendly fire, self (damage|destructs?|goals?), demoed, knocked out, downed",
    "(demos?|demolitions?|sacks?|blocks?|knocks?|knock downs?|tackles?) (taken|received|suffered), sacked, tackled",
    "turn overs?, give aways?, throw aways?, clangers?, errors?, mistakes?, faults?, fouls?, fumbles?, dropped",
    "knock ons?, own goals?, off sides?, cards?, yellows?, reds?$, bookings?, cautions?, sin bins?, send offs?",
    "sent off, ejections?, suspensions?, exclusions?, technicals?, flagrants?, violations?, infringements?, warnings?",
    "obstructions?, penali?ty (minutes|mins?|yards), penalties (committed|taken), (contact|major|minor) penalties",
    "dispossessed, miscontrols?, dribbled past, caught stealing, wides, no balls?, wild pitch(es)?, balks?",
    "earned runs?, passed balls?, pass(ing|es)? (int|interceptions?|sacks?), interceptions? thrown, sack yards",
    "grounded into, intercept(ed)? pass(es)?( thrown)?, possession changes, on report, bad hands, footwork",
    "blocked (shot |field goal )?attempts, shots? rejected",
    # Spanish, Portuguese, French and Italian.
    "faltas?, perdid.s?, perdas?, errores, erros?, errad.s?, fallad.s?, fallos, muertes, mortes?, tarjetas?, cartao",
    "cartoes, amarillas?, rojas?, amarelos?, vermelhos?, expulsiones, contra, encajados, (goles|tapones) recibidos",
    "gols sofridos, impedimentos?, fueras? de juego, autogol(es)?, fautes?, pertes?, perdue?s, erreurs?, morts",
    "cartons?, jaunes?, rouges?, encaisses, manquee?s, ratee?s, hors jeux?, csc, falli, perse, errori, sbagliat.",
    "ammonizion., espulsion., gol subiti, cartellin., fuorigioco, autoret.",
    # German, Dutch, the Nordic languages, Polish and Turkish.
    "fehler, fehl(pass|wurf|schuss)e?, ballverluste?, verloren.?, tode, gelbe?, rote?, karten, (zeit)?strafen",
    "strafminuten, gegentore?, eigentore?, abseits, fouten, overtredingen, balverlies, kaarten",
    "utvisning(ar|sminuter)?, kort, jaahyt, virheet, straty, faule, bledy, kartki, hata, kart, top kaybi, смерти",
    "потери, фолы, ошибки, карточки, штраф, 死亡, 失误, 失誤, 犯规, 黄牌, 红牌, 失点, デス, ファウル, 데스, 실책, 파울",
    "턴오버",
)
_SCORING = _any(
    "goals?, points?, kills?, eliminations?, frags?, wickets?, tries, touch downs?, pts, gls, tds?, gol(es|s)?, puntos",
    "pontos, punti, punkte, punten, punkty, poang, pisteet, buts?, tore?, reti, doelpunten, mal, maalit, bramki, sayi",
    "asesinatos, abates, голы, очки, убийства, 得分, 进球, 击杀, 得点, キル, 득점, 킬",
)
_MAIN = _any(
    _SCORING,
    "assists?, asts?, asistencias?, assistencias?, passes decisives, vorlagen, asysty, asist, syotot, передачи, 助攻",
    "アシスト, 어시스트, 도움",
)
_GOOD = _any(
    "made, makes, won, wins, success(ful|es)?, complet(ed|ions?), accurate, accuracy, effective, created, gained",
    "scored, saves?, saved, stops, tackles?, intercept(s|ions?|ed)?, blocks?, blocked, clearances?, recover(y|ies|ed)",
    "steals?, stolen, take aways?, rebounds?, boards, deflections?, gains, pick ups?, pressures?, shots?, on target",
    "chances, pass(es)?, cross(es)?, dribbles?, take ons?, carries, touches, progressive, through balls?, long balls?",
    "aerials?, threes, dunks?, field goals?, free throws?, three pointers?, kicks?, marks?, hand balls?, disposals?",
    "possessions?, hit outs?, inside 50 s?, one percenters?, involvements?, spoils?, smothers?, feeds?, receives",
    "receptions?, catch(es)?, yards?, yds, met(re|er)s, off loads?, (line|tackle|clean) (breaks?|busts?)",
    "defenders beaten, conversions?, first downs?, defended, hurries, aces?, digs?, winners, stolen bases?, rbis?",
    "maidens?, fours, sixes, boundaries, stumpings?, run outs?, strike rate, take downs?, strikes? landed",
    "knock downs?, submissions?, (ground|loose) balls?, draw controls?, raids?, damage, dmg, heal(s|ing)?",
    "shield(s|ed|ing)?, mitigated, revives?, resurrects?, knocks?, head shots?, final blows?, first bloods?, entry",
    "entries, clutch(es)?, trades?, plants?, defus(es?|als?), captures?, caps, defends?, returns, objectives?",
    "hill time, streaks?, multi, \\d piece, \\d k, demos?, demolitions?, last hits?, denies, creeps?, minions?, farm",
    "golds?, net worth, experience, wards?, vision, placed, stacked, stuns?, cc(ing)?, crowd control, runes?, killed",
    "destroyed, spotted, flashed, participation, rebotes?, rebotes, robos?, recuperaciones, tapones, bloqueos, paradas",
    "atajadas, tiros?, remates?, pases, entradas, despejes, anotados, convertidos, defesas?, desarmes?, roubadas?",
    "roubos, tocos, chutes?, finalizacao, finalizacoes, cortes, dano, rebonds?, contres?, arrets?, tirs?, tacles?",
    "reussie?s, rimbalzi, recuperi, recuperate, stoppate, parate, tiri, contrasti, paraden, (tor)?schusse, ballgewinne",
    "gewonnen.?, treffer, schaden, reddingen, schoten, skott, raddningar, torjunnat, zbiorki, przechwyty, bloki",
    "obrony, ribaund, подборы, перехваты, блокшоты, сейвы, урон, 篮板, 抢断, 盖帽, 扑救, 伤害, リバウンド, スティール",
    "ブロック, 리바운드, 스틸, 블록",
)
# Whole names, but for a qualifier.
_GOOD_SHORT = _any(
    "stl?, stls, blks?, blc, [od]? rebs?, [tod]rb, (fg|ft|tp) m?, (fg )?[23] (p|pt|fg)? m?, efg, ts, [prasb]pg, sog",
    "sot, sv s?, (np|i)? x (g|a|ag|t), [sg]ca, kp, tkl w?, clr, recov, prg [pcr], cmp, fld, fow, tka, adr, acs, kast",
    "k d a?, [ka]pr, hs, fk, fb, [gx]pm, lh, csm, cspm, vs(pm)?, (g|cs|xp|lvl) d( \\d+)?, ekia, sb, rec, yac, tfl",
    "[ir] 50, mi 5, hld, holds, sho, fo w, gb, ct, pfd, succ, x g (chain|buildup)",
)
_BAD_SHORT = _any(
    "to[vs]?, topg, pf, fls, pim, crd [yr], [yr]c, og, dpr, [srb]? err, bhe, blka, gva, fum, df, ue, gi?dp, er, era",
    "whip",
)
_MOSTLY_GOOD = _any(
    "runs?, hits?, walks, doubles, triples, sacks?, behinds, bounces?, duels?, attacks?, targets, score"
)
_MOSTLY_BAD = _any("penalt(y|ies), drops?, economy, breaks$")
_MOSTLY_GOOD_SHORT = _any("[kagsbhrtm], int, cs, hr, bb, dpm, xp, sh, bs, tk")
_MOSTLY_BAD_SHORT = _any("d, e, f, fd, fa, ga, gv, cg")
_QUALIFIER = re.compile(r"\b(?:total|tot|num|avg|average|mean|pct|percent(?:age)?|all|player|stats?|^i f)\b")
_LONG_WORD = 5
_BATTING, _PITCHING = "ab|at bats?|rbis?", "ip|ip outs|innings pitched|er|earned runs?"
# Names whose meaning depends on the game: each with the names that show the game (`&` for both), and that rule it out.
_IN_COMPANY = (
    ("interceptions|ints?|sacks", "pass(ing)? (yards|yds)", "", Deed(False, sure=False)),
    ("y|r", "^y( r)?$", "", Deed(False)),
    ("forced errors?", "unforced errors?|errors? forced", "", Deed(False)),
    ("t", "^ct$", "", Deed(False)),
    ("kills", "^goals", "", Deed(True)),
    ("deaths", "^goals", "", Deed(False)),
    ("k|so|strike outs?|cs|lob", _BATTING, _PITCHING, Deed(False)),
    ("h|r|d|t|w|[23] b|hr|bb|ibb|hbp|tb|sf|hits|runs|walks|doubles|triples", _BATTING, _PITCHING, Deed(True)),
    ("h|r|hr|bb|ibb|hbp|wp|bk|hits|runs|walks|home runs", _PITCHING, _BATTING, Deed(False)),
    ("k|so|strike outs?", _PITCHING, _BATTING, Deed(True, main=True)),
    ("r|runs|[46] s|fours|sixes", "^(runs )?(conceded|given|against|allowed)$&^(r|runs( scored)?)$", "", Deed(True)),
    ("r|runs|econ(omy)?|[46] s|fours|sixes", "overs|maidens", "strike rate|sr|not out|dismissal", Deed(False)),
)


def deed_among(words: str, others: Sequence[str]) -> Deed | None:
    """What a name counts, given the names of the other columns. A batter's hits are good, and a pitcher's are not."""

    def present(pattern: str) -> bool:
        return bool(pattern) and all(any(map(compiled(each).search, others)) for each in pattern.split("&"))

    for names, shown_by, ruled_out_by, deed in _IN_COMPANY:
        if compiled(names).fullmatch(words) and present(shown_by) and not present(ruled_out_by):
            return deed
    return deed_in(words)


@cache
def deed_in(words: str) -> Deed | None:
    """What a name counts, from its `vocabulary.words`; None if it does not tell."""
    counted = words.partition(" per ")[0]
    bare = " ".join(_QUALIFIER.sub("", counted).split())
    if compiled(_TURNED).search(counted):
        return Deed(True)
    if compiled(_NEITHER).search(counted):
        return None
    if compiled(_BAD).search(counted) or compiled(_BAD_SHORT).fullmatch(bare):
        return Deed(False, main=bare in ("deaths", "death"))
    if compiled(f"(?:{_MAIN})( scored)?").fullmatch(bare):
        return Deed(True, main=True, scoring=bool(compiled(f"(?:{_SCORING})( scored)?").fullmatch(bare)))
    if compiled(f"{_MAIN}|{_GOOD}").search(counted) or compiled(_GOOD_SHORT).fullmatch(bare):
        return Deed(True)
    if compiled(_MOSTLY_BAD).search(counted) or compiled(_MOSTLY_BAD_SHORT).fullmatch(bare):
        return Deed(False, sure=False, main=bare == "d")
    if compiled(_MOSTLY_GOOD).search(counted) or compiled(_MOSTLY_GOOD_SHORT).fullmatch(bare):
        return Deed(True, sure=False, main=bare in ("k", "g", "a"), scoring=bare in ("k", "g"))
    for good, pattern in ((False, _BAD), (True, f"{_MAIN}|{_GOOD}")):
        if _within_word(pattern, counted):
            return Deed(good, sure=False)
    return None


def is_abbreviation(word: str) -> bool:
    short = f"{_GOOD_SHORT}|{_BAD_SHORT}|{_MOSTLY_GOOD_SHORT}|{_MOSTLY_BAD_SHORT}|pts|gls|ast|dmg|tds?|rbi"
    return len(word) > 1 and bool(compiled(short).fullmatch(word))


def _within_word(pattern: str, words: str) -> bool:
    """For names that run their words together, such as `firstdeaths`, and scripts that have no spaces."""
    found = re.finditer(unaccented(pattern).replace(" ", " ?"), words)
    return any(len(match[0]) >= _LONG_WORD or not match[0].isascii() for match in found)
