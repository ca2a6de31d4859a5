// Scatter and line plots on Chart.js. A plot is drawn while it is in the document, and again when the theme changes.
import {go} from './address.js';
import {h} from './dom.js';
import {number} from './format.js';

export const SERIES_COLOURS = 8;
export const GREY = SERIES_COLOURS - 1;

export const extent = (values) =>
  values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

const styleOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const MARKS = {
  points: (colour, size) => ({
    pointRadius: size > 500 ? 2.5 : 4,
    backgroundColor: colour + (size > 500 ? '77' : 'bb'),
    borderWidth: 0,
  }),
  crosses: () => ({pointStyle: 'crossRot', pointRadius: 5, borderWidth: 1.5}),
  ring: () => ({pointRadius: 11, pointHoverRadius: 12, borderWidth: 3, hoverBorderWidth: 3, backgroundColor: '#0000'}),
  front: () => ({showLine: true, pointRadius: 4.5, borderWidth: 2}),
  line: () => ({showLine: true, pointRadius: 0, pointStyle: 'line', borderWidth: 2}),
  dashes: () => ({showLine: true, pointRadius: 0, pointStyle: 'line', borderWidth: 1.5, borderDash: [6, 5]}),
  // A band is filled down to the series before it, its edge.
  edge: () => ({showLine: true, pointRadius: 0, borderWidth: 0}),
  band: (colour) => ({
    showLine: true,
    pointRadius: 0,
    pointStyle: 'rect',
    borderWidth: 0,
    fill: '-1',
    backgroundColor: `${colour}33`,
  }),
};

function dataset({label, mark = 'points', colour = 0, data}) {
  const value = styleOf(`--series-${colour}`),
    style = MARKS[mark](value, data.length);
  // A point on the edge of the plot is drawn whole.
  return {label, data, clip: style.showLine ? 0 : 14, borderColor: value, backgroundColor: value, ...style};
}

/** Round values from `min` to `max`: the fewest in each decade that give four ticks. Chart.js's own crowd the axis. */
function logTicks(min, max) {
  const first = Math.floor(Math.log10(min)),
    decades = Math.floor(Math.log10(max)) - first + 1;
  const within = (multiples) =>
    Array.from({length: decades}, (_, i) => multiples.map((each) => Number(`${each}e${first + i}`)))
      .flat()
      .filter((value) => value >= min && value <= max);
  const tenths = Array.from({length: 90}, (_, i) => (10 + i) / 10);
  const choices = [[1], [1, 2, 5], [1, 1.5, 2, 3, 5, 7], tenths.filter((_, i) => i % 5 === 0), tenths].map(within);
  return choices.find(({length}) => length >= 4) ?? choices.at(-1);
}

/** Four digits, unless neighbouring ticks would then read the same. */
const tickText = (value, _, ticks) =>
  new Set(ticks.map((tick) => number(tick.value))).size < ticks.length ? String(+value.toPrecision(12)) : number(value);

function axis({title, log, labels, ticks, zero, padded, min, max}, values) {
  const color = styleOf('--muted');
  const common = {title: {display: true, text: title, color}, grid: {color: styleOf('--line'), borderColor: color}};
  if (labels) return {...common, type: 'category', labels, offset: true, ticks: {color}};
  const style = {color, callback: tickText, maxRotation: 0, includeBounds: false, maxTicksLimit: log ? 14 : 9};
  if (!log) return {...common, type: 'linear', beginAtZero: zero, grace: padded ? '5%' : 0, min, max, ticks: style};
  const [low, high] = extent(values.filter((value) => value > 0));
  const afterBuildTicks = (scale) => {
    scale.ticks = (ticks || logTicks(scale.min, scale.max)).map((value) => ({value}));
  };
  return {
    ...common,
    type: 'logarithmic',
    min: min ?? low / 1.15,
    max: max ?? high * 1.15,
    afterBuildTicks,
    ticks: style,
  };
}

function configuration({series, x, y, legend = true}) {
  const along = (side) => series.flatMap(({data}) => data.map((point) => point[side]));
  const pointAt = ([hit]) => hit && series[hit.datasetIndex].data[hit.index];
  const lines = ({raw}) => [
    raw.label,
    `${x.title}: ${x.labels ? raw.x : number(raw.x)}`,
    `${y.title}: ${number(raw.y)}`,
  ];
  return {
    type: 'scatter',
    data: {datasets: series.map(dataset)},
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {x: axis(x, along('x')), y: axis(y, along('y'))},
      onClick: (_, hits) => pointAt(hits)?.href && go(pointAt(hits).href),
      onHover: (_, hits, {canvas}) => canvas.classList.toggle('pointing', Boolean(pointAt(hits)?.href)),
      plugins: {
        // Hiding a series by a click would leave a plot that its caption no longer describes.
        legend: {
          display: legend,
          position: 'bottom',
          onClick: null,
          labels: {color: styleOf('--text'), usePointStyle: true, boxHeight: 8, filter: ({text}) => text},
        },
        tooltip: {
          displayColors: false,
          filter: (_, index) => index < 3,
          callbacks: {title: () => '', label: (item) => lines(item).filter(Boolean)},
        },
      },
    },
  };
}

class Plot extends HTMLElement {
  connectedCallback() {
    this.chart?.destroy();
    const {fontFamily, fontSize} = getComputedStyle(document.body);
    Object.assign(Chart.defaults.font, {family: fontFamily, size: Math.round(0.88 * parseFloat(fontSize))});
    this.chart = new Chart(this.firstChild, configuration(this.drawing));
  }

  disconnectedCallback() {
    this.chart.destroy();
  }
}
customElements.define('joulebook-plot', Plot);

/**
 * `drawing` is {x, y, series, legend}. An axis is {title, log, zero, padded, min, max, ticks}, or has `labels`.
 * A series is {label, mark, colour, data}, and a point {x, y, label, href}. Earlier series are drawn on top.
 */
export function plot(drawing, size = 'medium') {
  const label = `Plot of ${drawing.y.title} against ${drawing.x.title}`;
  return Object.assign(h(`joulebook-plot.${size}`, h('canvas', {role: 'img', 'aria-label': label})), {drawing});
}

export const repaintPlots = () =>
  document.querySelectorAll('joulebook-plot').forEach((each) => each.connectedCallback());
