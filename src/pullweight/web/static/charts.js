// Draws each element that names a chart, with the data inside it.
"use strict";

pullweight.draw = async (holder, name, datasets) => {
  // The interpreter (`ast`) needs no eval, which the server's content security policy forbids.
  const options = { actions: false, ast: true, renderer: "svg", defaultStyle: false, tooltip: { disableDefaultStyle: true } };
  const spec = { ...specifications[name], datasets: structuredClone(datasets) };
  // Vega-Lite warns about a height in steps once the width is fitted, so the steps are counted here.
  if (spec.height.step) spec.height = spec.height.step * new Set(Object.values(datasets).flat().map((row) => row.down)).size;
  holder.drawn?.finalize();
  holder.drawn = await vegaEmbed(holder, spec, options);
};

(async () => {
  const shared = pullweight.data("shared");
  for (const holder of document.querySelectorAll("[data-chart]")) {
    await pullweight.draw(holder, holder.dataset.chart, { ...shared, ...JSON.parse(holder.textContent) });
    await new Promise((resume) => setTimeout(resume));
  }
})();
