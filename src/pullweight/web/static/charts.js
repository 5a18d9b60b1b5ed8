// Draws each element that names a chart, with the data inside it.
"use strict";

pullweight.draw = (holder, name, tables) => {
  // The interpreter (`ast`) needs no eval, which the server's content security policy forbids.
  const options = { actions: false, ast: true, renderer: "svg", defaultStyle: false, tooltip: { disableDefaultStyle: true } };
  const datasets = Object.fromEntries(Object.entries(structuredClone(tables)).map(([key, table]) => [key, pullweight.rows(table)]));
  const spec = { ...specifications[name], datasets };
  // Vega-Lite warns about a height in steps once the width is fitted, so the steps are counted here.
  if (spec.height.step) spec.height = spec.height.step * new Set(Object.values(datasets).flat().map((row) => row.down)).size;
  // One at a time, with a pause for the visitor's clicks, and so that the last asked for is the one that stays.
  pullweight.drawing = Promise.allSettled([pullweight.drawing]).then(async () => {
    await new Promise((resume) => setTimeout(resume));
    holder.drawn?.finalize();
    holder.drawn = await vegaEmbed(holder, spec, options);
  });
  return pullweight.drawing;
};

for (const holder of document.querySelectorAll("[data-chart]")) {
  holder.tables = JSON.parse(holder.textContent);
  if (!holder.closest("[data-marking]")) pullweight.draw(holder, holder.dataset.chart, holder.tables);
}
