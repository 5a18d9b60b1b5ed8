"""How long each card takes from Python, over HTTP and from the command line, under a saved model."""

import tempfile
from functools import partial
from itertools import count

import httpx

import pullweight as pw
from benchmarks.harness import COMMAND, best_process_times, best_times, real, report
from benchmarks.web import pullweight_server

LEAGUE = {
    "player": {"player": "Caps"},
    "comparison": {"player": "Caps", "against": "Humanoid"},
    "series": {},
    "leaderboard": {},
}
BLITZ = {"session": {"player": "499322369", "session": "2017-06-01"}}


def time_cards(files, saved, kinds, folder):
    model = pw.load(saved)
    table, titles = pw.read(files, profile=model.profile), count()
    with pullweight_server(*files, "--model", saved) as address, httpx.Client(base_url=address, timeout=60) as client:
        for kind, what in kinds.items():
            draw = partial(getattr(pw.cards, kind), model, table, **what)

            def request(kind=kind, what=what):
                # A new title, as the server keeps the pictures that it has drawn.
                client.get(f"/api/cards/{kind}", params=what | {"title": next(titles)}).raise_for_status()

            times = best_times({"SVG": draw, "PNG": lambda draw=draw: draw().png(), "PNG over HTTP": request})
            options = [each for key, value in what.items() for each in (f"--{key}", value)]
            command = [*COMMAND, "card", kind, *files, "--model", saved, *options, "-o", f"{folder}/card.png"]
            times |= best_process_times({"command": command}, repeats=2)
            report(
                f"A {kind} card, {len(table):,} rows",
                ", ".join(f"{way} {1000 * each:.0f} ms" for way, each in times.items()),
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if oracle := real("lol/oracle"):
            year = sorted(oracle.glob("2023*"))
            pw.fit(year, "sheep").save(f"{folder}/model.json")
            time_cards(year, f"{folder}/model.json", LEAGUE, folder)
        if blitz := real("blitz"):
            files = [blitz / "snapshots.csv", blitz / "tankopedia.json"]
            time_cards(files, blitz / "blitzstars_tank_averages.json.gz", BLITZ, folder)
