// The leaderboard's filters, its podium and its intervals.
"use strict";

(() => {
  const { change, element, number } = pullweight;
  const data = pullweight.data("data");
  const [search, role, pick, podium, failure] = ["search", "role", "pick", "podium", "failure"].map((id) => document.getElementById(id));
  const FEWEST_FOR_A_PODIUM = 2;
  const [heading, count] = document.querySelectorAll("h1, #players");
  const [title, everyone] = [heading.textContent, count.textContent];
  let [column, ends, turn] = [{}, [0, 1], 0];

  const bounds = (row) => column.interval.cells[row].split(" to ").map(number);

  function cellOf({ key, cells }, row) {
    if (key === "score" && column.adjusted && !column.score.tones[row].startsWith("#")) return [cells[row]];
    if (key !== "interval") return undefined;
    const [low, high] = bounds(row);
    const side = low + high >= 2 * data.average ? "up" : "down";
    const line = element("span", { className: `whisker ${side}`, role: "img", title: cells[row], ariaLabel: cells[row] });
    for (const [name, value] of Object.entries({ low, high, zero: data.average })) {
      line.style.setProperty(`--${name}`, `${(100 * (value - ends[0])) / (ends[1] - ends[0])}%`);
    }
    return [line];
  }
  const draw = pullweight.table(document.getElementById("board"), { pageSize: 100, cellOf, onSort: (sort) => change(sort, { asStep: false }) });

  function step(row, rank) {
    const [name, main] = [column.name.cells[row], column.adjusted ?? column.score];
    const about = column.name.notes[row] || `${column.games.cells[row]} ${column.games.label.toLowerCase()}`;
    return element(
      "a", { className: "card", href: pullweight.here + column.name.links[row] + pullweight.inScope() },
      element("span", { className: "who" }, element("small", { className: "place" }, `No. ${rank.cells[row]}`), element("b", {}, name), element("small", {}, about)),
      element("span", { className: "big" }, main.cells[row], element("small", {}, main.label)),
    );
  }

  // A choice that this league or season lacks stays chosen, so that the order of choosing does not matter.
  function choose(menu, value = "") {
    if (!menu) return "";
    if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(value, value));
    return (menu.value = value);
  }

  async function board(wanted) {
    if (!wanted) return [data.columns, 0, data.columns[0].cells.length];
    if (!Object.hasOwn(data.picks, wanted)) return [data.columns, 0, 0];
    const file = await pullweight.load(`${pullweight.here}picks/${data.picks[wanted]}.js`);
    return file && [file.columns, ...(file.picks[wanted] ?? [0, 0])];
  }

  async function show(state) {
    const [mine, chosenRole, chosenPick] = [++turn, choose(role, state.role), choose(pick, state.pick)];
    if (search.value !== (state.search ?? "")) search.value = state.search ?? "";
    const loaded = await board(chosenPick);
    if (mine !== turn) return;
    failure.hidden = Boolean(loaded);
    const [columns, start, end] = loaded ?? [data.columns, 0, 0];
    column = Object.fromEntries(columns.map((each) => [each.key, each]));
    heading.textContent = [title, chosenRole, chosenPick].filter(Boolean).join(" · ");

    const rank = { ...(chosenRole ? column.role_rank : column.rank), key: "rank" };
    const rows = Array.from({ length: end - start }, (_, index) => start + index).filter((row) => !chosenRole || column.role.cells[row] === chosenRole);
    count.textContent = chosenRole || chosenPick ? `${rows.length.toLocaleString("en-US")} player${rows.length === 1 ? "" : "s"}` : everyone;
    if (column.interval) ends = rows.map(bounds).reduce(([least, most], [low, high]) => [Math.min(least, low), Math.max(most, high)], [data.average, data.average]);
    podium.hidden = !data.podium || rows.length < FEWEST_FOR_A_PODIUM;
    podium.replaceChildren(...(podium.hidden ? [] : rows.slice(0, 3).map((row) => step(row, rank))));

    const shown = columns.filter(({ key }) => key !== "role_rank").map((each) => (each.key === "rank" ? rank : each));
    const usual = { sort: data.byRating ? "rating" : "rank" };
    const main = (column.adjusted ?? column.score).order;
    rows.sort((a, b) => main[b] - main[a]);
    draw(shown, rows, { ...(Object.hasOwn(column, state.sort) ? state : usual), search: state.search });
  }

  pick?.append(...Object.keys(data.picks).sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => new Option(name, name)));
  search.oninput = () => change({ search: search.value }, { asStep: false });
  for (const menu of [role, pick]) if (menu) menu.onchange = () => change({ [menu.id]: menu.value });
  failure.querySelector("button").onclick = () => show(pullweight.state());
  pullweight.follow(show);
})();
