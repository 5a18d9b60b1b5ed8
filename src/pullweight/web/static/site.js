// What every page needs: the theme, the filters and the search. Text from the data only ever becomes text nodes.
"use strict";

const pullweight = (() => {
  const page = document.documentElement;
  const followers = [];
  const loads = new Map();
  const MOST_MATCHES = 8;

  function element(tag, properties = {}, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // A page from a folder may not fetch files, so data comes as a script that calls `receive`.
  function request(address) {
    const script = element("script", { src: address, async: true });
    loads.set(address, new Promise((resolve) => {
      script.onload = script.onerror = () => {
        if (script.received === undefined) loads.delete(address);
        script.remove();
        resolve(script.received);
      };
    }));
    document.head.append(script);
    return loads.get(address);
  }

  // Gives undefined only if a request that was made after this call fails.
  const load = async (address) => (await loads.get(address)) ?? loads.get(address) ?? request(address);

  // What the visitor has chosen is in the address's fragment, so that it can be shared and gone back to.
  const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

  function change(changes, { asStep = true } = {}) {
    const fragment = String(new URLSearchParams(Object.entries({ ...state(), ...changes }).filter(([, value]) => value)));
    history[asStep ? "pushState" : "replaceState"](null, "", `${location.href.split("#")[0]}${fragment && "#"}${fragment}`);
    update();
  }

  function update() {
    for (const link of document.querySelectorAll(".segments a")) link.hash = location.hash;
    for (const follower of followers) follower(state());
  }

  function follow(follower) {
    followers.push(follower);
    follower(state());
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

    function show(found, index = 0, otherwise = "") {
      [matches, active] = [found, index];
      list.replaceChildren(...matches.map(([name, slug, team], place) => element(
        "li",
        { id: `${list.id}-${place}`, role: "option", ariaSelected: place === active, onmousedown: () => choose(slug) },
        `${name} `, element("small", {}, team ?? ""),
      )));
      if (!matches.length && otherwise) list.append(element("li", { role: "alert", className: "note" }, otherwise));
      list.hidden = !list.children.length;
      input.ariaExpanded = !list.hidden;
      input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    }

    function choose(slug) {
      input.value = "";
      show([]);
      chosen(slug);
    }

    async function search() {
      const players = await load(`${page.dataset.root}assets/players.js`);
      if (!players) return show([], 0, "The players could not be loaded. Type to try again.");
      const wanted = folded(input.value.trim());
      const closeness = (name) => (name === wanted) + name.startsWith(wanted);
      const found = wanted ? players.filter((player) => (player.key ??= folded(player[0])).includes(wanted)) : [];
      show(found.sort((a, b) => closeness(b.key) - closeness(a.key)).slice(0, MOST_MATCHES), 0, wanted && "No player has that name.");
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
    if (search) finder(search, (slug) => location.assign(`${page.dataset.here}player/${slug}.html${inScope()}`));
    for (const menu of document.querySelectorAll("select[data-folder]")) {
      menu.onchange = () => location.assign(`${menu.dataset.folder}${menu.value}.html${location.hash}`);
    }
    for (const link of document.querySelectorAll("a[data-in-scope]")) link.hash = inScope();
    document.querySelector(".skip").onclick = (event) => {
      event.preventDefault();
      document.getElementById("main").focus();
    };
    update();
  });
  addEventListener("hashchange", update);
  // Back brings a page out of the browser's cache as it was left: with its menu on the page that it led to.
  addEventListener("pageshow", () => {
    for (const option of document.querySelectorAll("select[data-folder] option[selected]")) option.selected = true;
  });

  // The league and season of this page, as the fragment of a player's.
  const inScope = () => (page.dataset.scope ? `#${page.dataset.scope}` : "");

  return {
    change, element, finder, folded, follow, inScope, load, state,
    here: page.dataset.here,
    receive: (value) => { document.currentScript.received = value; },
    data: (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}"),
    // Data comes by column, which is far shorter.
    rows: (columns) => (Array.isArray(columns) ? columns : (Object.values(columns)[0] ?? []).map(
      (_, index) => Object.fromEntries(Object.entries(columns).map(([key, values]) => [key, values[index]])),
    )),
    number: (text) => Number.parseFloat(text.replace("−", "-").replaceAll(",", "")),
  };
})();
