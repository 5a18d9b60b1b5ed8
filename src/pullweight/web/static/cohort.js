// Marks on a cohort's histograms the player whose values are in the address.
"use strict";

pullweight.follow(({ who = "", value = "", typical = "" }) => {
  const [values, typicals] = [value, typical].map((list) => list.split("_"));
  const note = document.getElementById("marked");
  let [marks, shifts] = [0, 0];
  for (const figure of document.querySelectorAll("[data-marking]")) {
    const stat = JSON.parse(figure.dataset.marking);
    const written = [values, typicals].map((list) => list[stat.place] ?? "");
    const [own, usual] = written.map(pullweight.number);
    const [ownText, usualText] = written.map((text) => text.replace("-", "−") + stat.unit);
    const known = Number.isFinite(own + usual);
    const shifted = known && Math.abs(usual - stat.typical) > 0.51 * 10 ** -(written[1].split(".")[1] ?? "").length;
    const holder = figure.querySelector(".chart");
    figure.querySelector(".marked").textContent = known ? `${who}: ${ownText}${shifted ? `, against a typical ${usualText}` : ""}` : "";
    const x = shifted && "shifts" in note.dataset ? own - usual + stat.typical : known ? own : stat.typical;
    pullweight.draw(holder, holder.dataset.chart, { ...holder.tables, mark: [{ x, known }] });
    [marks, shifts] = [marks + known, shifts + shifted];
  }
  note.hidden = !marks;
  note.querySelector("b").textContent = who;
  note.querySelector("span").hidden = !shifts;
});
