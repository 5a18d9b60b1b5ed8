// Sorts, searches and draws the leaderboard. Every figure comes ready from the library.
"use strict";

(() => {
  const { element, folded } = pullweight;
  const { columns, method, decimals, signed, average, noun } = pullweight.data("data");
  const [table, search, role, more, count] = ["board", "search", "role", "more", "count"].map((id) => document.getElementById(id));
  const PAGE = 100;

  const players = (columns.name ?? []).map((_, index) => {
    const player = Object.fromEntries(Object.entries(columns).map(([key, values]) => [key, values[index]]));
    return Object.assign(player, { key: folded(`${player.name}\n${player.team ?? ""}`) });
  });

  function formatter(options) {
    const { format } = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0, ...options });
    return (value) => format(value).replace("-", "−");
  }
  const whole = formatter({});
  const percent = formatter({ style: "percent" });
  const score = formatter({ minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: signed ? "exceptZero" : "auto" });
  const tone = (value) => (value >= average ? "up" : "down");
  const pill = (value) => element("b", { className: `pill ${tone(value)}` }, score(value));

  const lowest = players.reduce((least, player) => Math.min(least, player.low), average);
  const highest = players.reduce((most, player) => Math.max(most, player.high), average);
  function interval(low, player) {
    const label = `${score(low)} to ${score(player.high)}`;
    const line = element("span", { className: `interval ${tone(player.adjusted)}`, role: "img", title: label, ariaLabel: label });
    for (const [name, value] of Object.entries({ low, high: player.high, zero: average })) {
      line.style.setProperty(`--${name}`, `${(100 * (value - lowest)) / (highest - lowest)}%`);
    }
    return line;
  }

  function named(name, player) {
    const link = element("a", { href: `${pullweight.here}player/${player.slug}.html` }, name);
    return element("span", {}, link, element("small", {}, [player.league, player.team, player.role].filter(Boolean).join(" · ")));
  }

  // Heading, and how to show a value. Those that are not figures sort upward first.
  const main = "adjusted" in columns ? "adjusted" : "score";
  const shown = Object.entries({
    ...("league" in columns ? { place: ["", whole] } : { rank: ["#", whole] }),
    name: ["Player", named],
    team: ["Team", String],
    role: ["Role", String],
    league: ["League", String],
    ...("league" in columns && { rank: ["In league", (rank) => `#${whole(rank)}`] }),
    games: [`${noun}s`, (games, player) => whole(games) + (player.unscored_games ? ` of ${whole(games + player.unscored_games)}` : "")],
    win_rate: ["Won", percent],
    expected: ["Expected", percent],
    score: ["Mean", score],
    [main]: [method.split(" ")[0], pill],
    high: ["", (high, player) => `±${(high - player.adjusted).toFixed(decimals)}`],
    low: ["95%", interval],
    percentile: ["Pctl", whole],
    rating: ["Rating", (value) => value.toFixed(0)],
  }).filter(([key]) => key in columns || key === "place");
  const upward = ["rank", "name", "team", "role", "league"];
  const acrossLeagues = "league" in columns && "rating" in columns;
  const classOf = (key) => (key === main ? "main" : key === "rating" && acrossLeagues ? "rating leading" : key);

  const state = pullweight.state();
  if (!shown.some(([key, [title]]) => title && key === state.sort)) Object.assign(state, { sort: acrossLeagues ? "rating" : "rank", flip: "" });
  search.value = state.search ?? "";
  if (role) role.value = [...role.options].some((option) => option.value === state.role) ? state.role : "";
  let limit = PAGE;

  const headings = shown.map(([key, [title]]) => {
    if (!title) return element("td", { className: key });
    const sort = () => change({ sort: key, flip: key === state.sort && !state.flip ? "1" : "" });
    return element("th", { className: classOf(key), scope: "col" }, element("button", { type: "button", onclick: sort }, title));
  });
  table.tHead.append(element("tr", {}, ...headings));

  function row(player, index) {
    player.place = index + 1;
    return element("tr", {}, ...shown.map(([key, [, show]]) => element(
      key === "name" ? "th" : "td", { className: classOf(key) }, player[key] === null ? "–" : show(player[key], player),
    )));
  }

  function draw() {
    const { sort } = state;
    const direction = upward.includes(sort) === !state.flip ? 1 : -1;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const order = (a, b) => (typeof a === "string" ? compare(a, b) : a - b);
    const wanted = folded(search.value.trim());
    const found = players.filter((player) => player.key.includes(wanted) && (!role?.value || player.role === role.value));
    found.sort((a, b) => (a[sort] === null) - (b[sort] === null) || direction * order(a[sort], b[sort]) || b[main] - a[main]);
    shown.forEach(([key], index) => { headings[index].ariaSort = key !== sort ? null : direction > 0 ? "ascending" : "descending"; });
    table.tBodies[0].replaceChildren(...found.slice(0, limit).map(row));
    count.textContent = found.length ? `${whole(Math.min(limit, found.length))} of ${whole(found.length)}` : "No player matches.";
    more.hidden = found.length <= limit;
  }

  function change(changes) {
    pullweight.keep(Object.assign(state, changes));
    limit = PAGE;
    draw();
  }

  search.oninput = () => change({ search: search.value });
  if (role) role.onchange = () => change({ role: role.value });
  more.onclick = () => { limit *= 3; draw(); };
  draw();
})();
