// One quantity over time.

import { fill, h, svg, update } from "../core/dom.js";
import { duration } from "../core/format.js";

const [WIDTH, HEIGHT] = [600, 100];

/** The element's `draw(points)` takes pairs of seconds and a value, oldest first. */
export function chart(title, format) {
  const [line, area] = [svg("path.line"), svg("path.area")];
  const [now, top, span] = [h("strong"), h("span.chart-top"), h("div.chart-axis")];
  const rules = [0, HEIGHT / 2, HEIGHT].map((y) => svg("line.rule", { x1: 0, x2: WIDTH, y1: y, y2: y }));
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img" },
    rules,
    area,
    line,
  );
  const element = h("figure.chart", h("figcaption", h("span", title), now), h("div.plot", top, plot), span);

  element.draw = (points, { ending = "now" } = {}) => {
    if (points.length < 2) {
      plot.ariaLabel = `${title}: no readings yet`;
      return fill(span, h("span", "Waiting for readings…"));
    }
    const [[start], [end, last]] = [points[0], points.at(-1)];
    const most = Math.max(...points.map(([, value]) => value));
    const ceiling = roundUp(most);
    const place = ([time, value]) =>
      `${(((time - start) / (end - start || 1)) * WIDTH).toFixed(1)} ${(HEIGHT * (1 - value / ceiling)).toFixed(1)}`;
    const path = `M${points.map(place).join("L")}`;
    line.setAttribute("d", path);
    area.setAttribute("d", `${path}V${HEIGHT}H0Z`);
    plot.ariaLabel = `${title}: at most ${format(most)} in ${duration(end - start)}`;
    update(now, ending === "now" && format(last));
    update(top, format(ceiling));
    update(
      span,
      h("span", `${duration(Math.round(end - start))} ${ending === "now" ? "ago" : "before"}`),
      h("span", ending),
    );
  };
  element.draw([]);
  return element;
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 3, 5, 8, 10].map((step) => step * power).find((each) => each >= value);
}
