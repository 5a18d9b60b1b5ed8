// What every page needs: the theme, the filters and the search. Text from the data only ever becomes text nodes.
"use strict";

const pullweight = (() => {
  const page = document.documentElement;
  const arrivals = new Map();
  const loads = new Map();
  const MOST_MATCHES = 8;

  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // A page from a folder may not fetch files, so data comes as a script that calls `receive`.
  function load(key, address) {
    if (!loads.has(key)) {
      loads.set(key, new Promise((resolve) => {
        arrivals.set(key, resolve);
        document.head.append(element("script", { src: address, onerror: () => resolve(null) }));
      }));
    }
    return loads.get(key);
  }

  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  // Makes a form's input a search among the players. `chosen` gets the slug.
  function finder(form, chosen) {
    const input = form.querySelector("input");
    const list = element("ul", { id: `matches-${[...document.forms].indexOf(form)}`, role: "listbox", hidden: true });
    let matches = [];
    let active = 0;
    form.append(list);
    Object.assign(input, { role: "combobox", ariaExpanded: "false" }).setAttribute("aria-controls", list.id);

    function show(found, index = 0) {
      [matches, active] = [found, index];
      list.replaceChildren(...matches.map(([name, slug, team], place) => element(
        "li",
        { id: `${list.id}-${place}`, role: "option", ariaSelected: place === active, onmousedown: () => choose(slug) },
        `${name} `, element("small", {}, team ?? ""),
      )));
      list.hidden = !matches.length;
      input.ariaExpanded = !list.hidden;
      input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    }

    function choose(slug) {
      input.value = "";
      show([]);
      chosen(slug);
    }

    async function search() {
      const players = await load("players", `${page.dataset.root}assets/players.js`);
      const wanted = folded(input.value.trim());
      const closeness = (name) => (name === wanted) + name.startsWith(wanted);
      const found = wanted ? players.filter((player) => (player.key ??= folded(player[0])).includes(wanted)) : [];
      show(found.sort((a, b) => closeness(b.key) - closeness(a.key)).slice(0, MOST_MATCHES));
    }

    input.oninput = search;
    input.onblur = () => show([]);
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
      if (event.key === "Escape") show([]);
      if (step === undefined || !matches.length) return;
      event.preventDefault();
      show(matches, (active + step) % matches.length);
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (!matches.length) await search();
      if (matches.length) choose(matches[active][1]);
      else if (form.hasAttribute("action")) form.submit();
    };
  }

  function remembered(theme) {
    try {
      if (theme) localStorage.setItem("pullweight-theme", theme);
      return localStorage.getItem("pullweight-theme");
    } catch {
      return theme;
    }
  }

  page.dataset.theme = remembered() ?? "";
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").onclick = () => {
      const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      page.dataset.theme = remembered(dark ? "light" : "dark");
    };
    const search = document.getElementById("finder");
    if (search) finder(search, (slug) => location.assign(`${page.dataset.here}player/${slug}.html`));
    for (const menu of document.querySelectorAll("select[data-folder]")) {
      menu.onchange = () => location.assign(`${menu.dataset.folder}${menu.value}.html${location.hash}`);
    }
    // The search, the role and the compared players are in the fragment, and outlast a change of method.
    for (const link of document.querySelectorAll(".segments a")) link.onclick = () => { link.hash = location.hash; };
  });

  return {
    element, finder, folded, load,
    here: page.dataset.here,
    receive: (key, value) => arrivals.get(key)?.(value),
    data: (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}"),
    state: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
    keep: (state) => history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`),
  };
})();
