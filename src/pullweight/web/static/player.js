// A player's page in the league and season that its address names.
"use strict";

(() => {
  const { change, number } = pullweight;
  const { scopes, periods, picks, tables, timeline, dated, average } = pullweight.data("data");
  const byId = (id) => document.getElementById(id);
  const slots = [...document.querySelectorAll("[data-slot]")];
  const panels = [slots.map((slot) => slot.cloneNode(true)), ...[...document.querySelectorAll("template")].map((each) => [...each.content.children])];
  const MOST_POINTS = 2000;

  const pageSizes = Object.entries({ picks: 10, series: 6, seasons: 8, games: 25 }).filter(([id]) => byId(id));
  const lists = Object.fromEntries(pageSizes.map(([id, pageSize]) => [id, pullweight.listing(byId(id), pageSize)]));

  const cells = (columns, key) => columns.find((column) => column.key === key)?.cells ?? [];

  function rowsIn(columns, { league, split }) {
    const [leagues, seasons, splits] = ["league", "season", "split"].map((key) => cells(columns, key));
    const rows = [...(columns[0]?.cells.keys() ?? [])];
    return rows.filter((row) => (!league || leagues[row] === league) && (!split || [seasons[row], splits[row]].includes(split)));
  }

  function chart(id, name, rows, datasets) {
    if (!byId(id)) return;
    byId(id).hidden = rows.length < 2;
    if (rows.length > 1) pullweight.draw(byId(id).querySelector(".chart"), name, { ...datasets, average: [{ level: average }] });
  }

  function charts(scope) {
    const own = picks[scope.panel];
    const dots = rowsIn(own, {}).map((row) => ({ pick: cells(own, "pick")[row], games: number(cells(own, "games")[row]), text: cells(own, "score")[row] }));
    const scored = dots.map((dot) => ({ ...dot, score: number(dot.text) })).filter(({ score }) => Number.isFinite(score));
    chart("spread", "picks", scored, { picks: scored });
    if (!tables.games) return;
    const [points, [date, match, result, pick, score]] = [pullweight.rows(timeline), ["date", "match", "result", "pick", "score"].map((key) => cells(tables.games, key))];
    const games = rowsIn(tables.games, scope).slice(-MOST_POINTS).filter((row) => points[row].x !== null).map((row) => (
      { ...points[row], date: date[row], score: number(score[row]), text: score[row], about: [match[row], result[row], pick[row]].filter(Boolean).join(", ") }
    ));
    const [graded, rated] = ["score", "rating"].map((key) => games.filter((game) => Number.isFinite(game[key])));
    chart("form", dated ? "form_by_date" : "form_in_order", graded, { games: graded });
    chart("rating", "rating", rated, { games: rated });
  }

  function menu(key, among, scope) {
    const values = [...new Set(among.map((each) => each[key]))];
    byId(key).replaceChildren(...values.map((value) => new Option(value || "All", value, false, value === scope[key])));
    byId(key).parentElement.hidden = values.length < 2;
  }

  // The nearest that the player has to a league and a split.
  function nearest({ league = "", split = "" }) {
    const season = scopes.find((each) => each.split === split)?.season;
    const choices = [[league, split], [league, season], [league, ""], ["", split], ["", ""]];
    return choices.map(([where, when]) => scopes.find((each) => each.league === where && each.split === when)).find(Boolean);
  }

  pullweight.follow((state) => {
    const scope = nearest(state);
    menu("league", scopes, scope);
    menu("split", scopes.filter((each) => each.league === scope.league), scope);
    byId("menus").hidden = scopes.length < 2;
    byId("place").textContent = scope.place;
    byId("period").textContent = periods[scope.panel];
    document.documentElement.dataset.scope = new URLSearchParams(["league", "split"].filter((key) => scope[key]).map((key) => [key, scope[key]]));
    for (const link of document.querySelectorAll("[data-section]")) link.href = `${pullweight.here}${link.dataset.section}/${scope.slug}.html`;
    slots.forEach((slot, index) => slot.replaceChildren(...panels[scope.panel][index].cloneNode(true).children));
    lists.picks?.(picks[scope.panel], rowsIn(picks[scope.panel], {}));
    for (const id of ["series", "seasons", "games"]) lists[id]?.(tables[id], rowsIn(tables[id], id === "seasons" ? {} : scope).reverse());
    charts(scope);
  });

  for (const key of ["league", "split"]) {
    byId(key).onchange = () => {
      const { league, split } = nearest({ league: byId("league").value, split: byId("split").value });
      change({ league, split });
    };
  }
})();
