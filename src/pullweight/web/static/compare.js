// Two players side by side. Their slugs are in the fragment, so that a comparison can be shared.
"use strict";

(() => {
  const { element, here } = pullweight;
  const { starters, stats, chart } = pullweight.data("data");
  const SIDES = ["a", "b"];
  const NOBODY = { name: "Not loaded", about: [], figures: [], parts: [], timeline: {} };
  const failure = document.getElementById("failure");
  let turn = 0;

  function chosen() {
    const given = SIDES.map((side) => pullweight.state()[side]).map((slug) => (/^[a-z0-9-]+$/.test(slug ?? "") ? slug : null));
    const spare = starters.filter((slug) => !given.includes(slug));
    return given.map((slug) => slug ?? spare.shift() ?? starters[0]);
  }

  function fill(id, rows) {
    const lines = rows.map(([label, left, right]) => element("tr", {}, ...left, element("th", { scope: "row" }, label), ...right));
    document.querySelector(`#${id} tbody`).replaceChildren(...lines);
  }

  function figureCells(player, label) {
    const [, value, note] = player.figures.find(([name]) => name === label) ?? [label, "–", ""];
    return [element("td", {}, value, element("small", {}, note))];
  }

  function statCells(part, largest) {
    const bar = element("i");
    bar.style.setProperty("--v", (part?.[1] ?? 0) / largest);
    return [element("td", {}, part?.[0] ?? "–"), element("td", {}, bar)];
  }

  async function show() {
    const [slugs, mine] = [chosen(), ++turn];
    const players = await Promise.all(slugs.map(async (slug) => (await pullweight.load(`${here}player/${slug}.js`)) ?? NOBODY));
    if (mine !== turn) return;
    failure.hidden = !players.includes(NOBODY);
    SIDES.forEach((side, index) => {
      const { name, about } = players[index];
      Object.assign(document.querySelector(`#side-${side} h2 a`), { textContent: name, href: `${here}player/${slugs[index]}.html` });
      document.querySelector(`#side-${side} .note`).textContent = about.join(" · ");
      for (const key of document.querySelectorAll(`p.key .${side}`)) key.textContent = name;
    });

    const labels = new Set(players.flatMap((player) => player.figures.map(([label]) => label)));
    fill("figures", [...labels].map((label) => [label, ...players.map((player) => figureCells(player, label))]));
    const largest = Math.max(...players.flatMap((player) => player.parts.map((part) => Math.abs(part?.[1] ?? 0)))) || 1;
    const pairs = stats.map((stat, index) => [stat, ...players.map((player) => player.parts[index])]);
    fill("stats", pairs.filter(([, a, b]) => a || b).map(([stat, a, b]) => [stat, statCells(a, largest), statCells(b, largest).reverse()]));

    for (const field of ["form", "rating"]) {
      const games = players.flatMap((player, side) => pullweight.rows(player.timeline).map((game) => ({ side, x: game.x, level: game[field] })));
      const [card, known] = [document.getElementById(field), games.filter(({ level }) => Number.isFinite(level))];
      card.hidden = !known.length;
      if (known.length) pullweight.draw(card.querySelector(".chart"), chart, { games: known });
    }
  }

  for (const side of SIDES) {
    pullweight.finder(document.querySelector(`#side-${side} form`), (slug) => {
      const [a, b] = chosen();
      pullweight.change({ a, b, [side]: slug });
    });
  }
  failure.querySelector("button").onclick = show;
  pullweight.follow(show);
})();
