// Draws each <canvas data-chart> from the JSON beside it, in the colours of the current theme.
const PALETTE = ["accent", "green", "amber", "blue", "purple", "orange", "red", "grey"];
const SEVERITIES = { critical: "red", high: "orange", medium: "amber", low: "blue", none: "grey" };

/** A canvas cannot read CSS variables, so an element resolves them. */
function resolve(token) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

const colour = (name, index) => resolve(`chart-${SEVERITIES[name] ?? name ?? PALETTE[index % PALETTE.length]}`);

function dataset(spec, series, index) {
  const type = series.type ?? spec.type;
  const own = colour(series.color, index);
  const common = { type, label: series.label, data: series.data.map((value) => (value === null ? null : Number(value))) };
  if (type === "line") {
    return {
      ...common,
      borderColor: own,
      backgroundColor: own.replace("rgb(", "rgba(").replace(")", ", 0.12)"),
      borderWidth: 2,
      borderDash: series.dashed ? [5, 4] : [],
      fill: Boolean(series.fill),
      stepped: Boolean(series.stepped),
      pointRadius: series.data.length > 1 ? 0 : 3,
    };
  }
  const each = series.colors || type === "doughnut";
  return {
    ...common,
    order: 1,
    backgroundColor: each ? spec.labels.map((_, at) => colour(series.colors?.[at], at)) : own,
    borderColor: resolve("surface"),
    borderRadius: 3,
    maxBarThickness: 28,
  };
}

function scales(spec, style) {
  if (spec.type === "doughnut") return {};
  const compact = new Intl.NumberFormat("en", { ...style, notation: "compact", maximumFractionDigits: 1 });
  const axis = { stacked: Boolean(spec.stacked), border: { display: false } };
  const labels = { ...axis, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: spec.horizontal ? 0 : 18 } };
  const values = {
    ...axis,
    beginAtZero: true,
    grid: { color: resolve("line") },
    ticks: { maxTicksLimit: 6, precision: 0, callback: (value) => compact.format(value) },
  };
  return spec.horizontal ? { x: values, y: labels } : { x: labels, y: values };
}

function draw(canvas) {
  const spec = JSON.parse(canvas.nextElementSibling.textContent);
  const style = spec.currency ? { style: "currency", currency: spec.currency } : {};
  const exact = new Intl.NumberFormat("en", style);
  const link = ([point]) => point && spec.links?.[point.index];
  Chart.getChart(canvas)?.destroy();
  Chart.defaults.color = resolve("muted");
  Chart.defaults.font = { ...Chart.defaults.font, family: getComputedStyle(canvas).fontFamily, size: 11 };
  new Chart(canvas, {
    type: spec.type,
    data: { labels: spec.labels, datasets: spec.series.map((series, index) => dataset(spec, series, index)) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: spec.horizontal ? "y" : "x",
      cutout: "68%",
      interaction: spec.type === "doughnut" ? {} : { mode: "index", intersect: false, axis: spec.horizontal ? "y" : "x" },
      scales: scales(spec, style),
      onHover: (_, points) => (canvas.style.cursor = link(points) ? "pointer" : ""),
      onClick: (_, points) => link(points) && window.location.assign(link(points)),
      plugins: {
        legend: {
          display: spec.series.length > 1 || spec.type === "doughnut",
          position: spec.type === "doughnut" ? "right" : "bottom",
          labels: { boxWidth: 9, boxHeight: 9 },
        },
        tooltip: {
          filter: (item) => item.raw !== null,
          callbacks: { label: (item) => ` ${item.dataset.label}: ${exact.format(item.raw)}` },
        },
      },
    },
  });
}

const drawAll = (root = document) => root.querySelectorAll("canvas[data-chart]").forEach(draw);

document.fonts.ready.then(() => drawAll());
document.addEventListener("htmx:afterSettle", ({ target }) => drawAll(target));
document.addEventListener("themechange", () => drawAll());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll());
