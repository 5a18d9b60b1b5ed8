// Keeps the opened lines of a scoreboard in the address.
"use strict";

(() => {
  const lines = [...document.querySelectorAll("details[data-line]")];
  const opened = () => lines.filter((line) => line.open).map((line) => line.dataset.line).join(" ");

  pullweight.follow(({ open = "" }) => {
    if (open === opened()) return;
    for (const line of lines) line.open = open.split(" ").includes(line.dataset.line);
    lines.find((line) => line.open)?.scrollIntoView({ block: "nearest" });
  });
  for (const line of lines) line.ontoggle = () => pullweight.change({ open: opened() }, { asStep: false });
})();
