// The report's page. Only what is on screen is drawn, so its size does not matter.
// Names reach the page through textContent and fillText alone, never as markup.
'use strict';

const ROW = 40, ITEM = 26, OVERVIEW = 26, RULER = 50, MIN_ROWS = 8;
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600,
  7200, 14400, 43200, 86400];

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const plural = (n, one, many = one + 's') => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;
const report = JSON.parse($('report').textContent);
const video = $('video');

const state = {
  index: -1,
  data: null, // the open video's timeline
  threshold: report.threshold,
  rows: [], // the labels on the timeline
  listed: [], // the detections in the list
  chosen: null,
  time: 0,
  from: 0, // the seconds in view
  to: 1,
  gutter: 0, // pixels left of the plot, and in it
  width: 1,
};

function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function clock(seconds, digits = 1) {
  const scale = 10 ** digits, total = Math.round(Math.max(0, seconds) * scale) / scale;
  const minutes = Math.floor(total / 60);
  const rest = (total % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, '0');
  if (state.data.end < 3600) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${rest}`;
}

const spanText = (segment) => `${clock(segment.start)} – ${clock(segment.end)}`;
// Rounded down: a detection shown as 0.50 is still there at a threshold of 0.50.
const scoreText = (score) => (Math.floor(score * 100 + 1e-9) / 100).toFixed(2);

// Loading

function decodeBase64(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

function unpack({ bounds, labels, scores }) {
  return labels.map((label, i) => (
    { label, start: bounds[2 * i], end: bounds[2 * i + 1], score: scores?.[i] }));
}

function byClass(segments) {
  const groups = report.classes.map(() => []);
  for (const segment of segments) groups[segment.label].push(segment);
  return groups;
}

async function open(index) {
  state.index = $('videos').selectedIndex = index;
  const data = JSON.parse($(`timeline-${index}`).textContent);
  const stream = new Blob([decodeBase64(data.scores)]).stream()
    .pipeThrough(new DecompressionStream('deflate'));
  data.scores = new Uint8Array(await new Response(stream).arrayBuffer());
  if (state.index !== index) return; // another video was chosen meanwhile
  data.byScore = unpack(data.detections).sort((a, b) => b.score - a.score);
  data.byTime = [...data.byScore].sort((a, b) => a.start - b.start);
  data.found = byClass(data.byScore);
  data.annotated = byClass(data.truth ? unpack(data.truth) : []);
  Object.assign(state, { data, chosen: null, time: 0, from: 0, to: data.end });

  $('facts').textContent = [
    clock(data.end), plural(report.classes.length, 'class', 'classes'),
    report.ids.length > 1 && `video ${index + 1} of ${report.ids.length}`,
  ].filter(Boolean).join(' · ');
  $('legend-truth').hidden = !data.truth;
  $('legend-unlabelled').hidden = !data.unlabelled.length;
  $('list').style.setProperty('--span-width', `${2 * clock(data.end).length + 1}ch`);
  $('list').scrollTop = $('rows').scrollTop = 0;

  const pieces = [...document.getElementsByClassName(`video-${index}`)];
  if (pieces.length) {
    const bytes = pieces.map((piece) => decodeBase64(piece.textContent));
    showVideo(URL.createObjectURL(new Blob(bytes, { type: 'video/mp4' })));
  } else {
    showVideo(data.link, 'These scores come from features, so there is no video.');
  }
  filter();
}

function showVideo(source, whyNot) {
  URL.revokeObjectURL(video.src);
  if (source) video.src = source;
  else video.removeAttribute('src');
  video.load();
  $('screen').hidden = !source;
  $('no-video').hidden = Boolean(source);
  $('why').textContent = whyNot;
}

// What is shown

function filter() {
  const { data, threshold } = state;
  $('threshold').value = threshold;
  $('threshold-value').value = threshold.toFixed(2);
  if (!data) return;
  const query = $('search').value.trim().toLowerCase();
  const matches = report.classes.map((name) => name.toLowerCase().includes(query));
  // Rows keep their order, best class first, so they stay put as the threshold moves.
  state.rows = data.ranking.filter((label, rank) => matches[label] && (
    query || $('all').checked || rank < MIN_ROWS || data.annotated[label].length
    || data.found[label][0]?.score >= threshold));
  const ordered = $('order').value === 'time' ? data.byTime : data.byScore;
  state.listed = ordered.filter((d) => d.score >= threshold && matches[d.label]);

  const best = !state.listed.length && data.byScore.find((d) => matches[d.label]);
  $('count').textContent = plural(state.listed.length, 'detection')
    + (best ? `. Lower the threshold to ${scoreText(best.score)} to see the best.` : '');
  $('shown').textContent = `${state.rows.length} of ${report.classes.length} shown`;
  $('items').style.height = `${state.listed.length * ITEM}px`;
  $('rows-extent').style.height = `${state.rows.length * ROW}px`;
  drawList();
  redraw();
}

function setThreshold(value) {
  state.threshold = clamp(Math.round(value * 100) / 100, 0, 1);
  filter();
}

function setView(from, span) {
  const { end, step } = state.data;
  span = clamp(span, Math.min(end, 4 * step, 2), end);
  state.from = clamp(from, 0, end - span);
  state.to = state.from + span;
  redraw();
}

function zoom(factor, anchor) {
  const { from, to, time, data } = state;
  anchor ??= time >= from && time <= to ? time : (from + to) / 2;
  const span = clamp((to - from) / factor, Math.min(data.end, 4 * data.step, 2), data.end);
  setView(anchor - (anchor - from) * span / (to - from), span);
}

function reveal(time) {
  const span = state.to - state.from;
  if (time < state.from || time > state.to) setView(time - span / 10, span);
}

function seek(time) {
  state.time = clamp(time, 0, state.data.end);
  if (video.readyState) video.currentTime = state.time;
  reveal(state.time);
  drawTime();
}

function scrollIntoView(box, index, size) {
  if (index >= 0) {
    box.scrollTop = clamp(box.scrollTop, (index + 1) * size - box.clientHeight, index * size);
  }
}

function choose(segment) {
  if (!segment) return;
  state.chosen = segment;
  seek(segment.start);
  scrollIntoView($('list'), state.listed.indexOf(segment), ITEM);
  scrollIntoView($('rows'), state.rows.indexOf(segment.label), ROW);
  drawList();
  redraw();
}

function chooseNext(direction) {
  const { listed, time } = state, at = listed.indexOf(state.chosen);
  if (at >= 0) choose(listed[at + direction]);
  else if ($('order').value === 'score') choose(listed[0]);
  else if (direction > 0) choose(listed.find((d) => d.start >= time));
  else choose(listed.findLast((d) => d.start < time));
}

// Drawing

const toX = (time) => state.gutter + (time - state.from) / (state.to - state.from) * state.width;
const toTime = (x) => state.from + (x - state.gutter) / state.width * (state.to - state.from);

function drawList() {
  const list = $('list'), first = Math.floor(list.scrollTop / ITEM);
  const inView = state.listed.slice(first, first + Math.ceil(list.clientHeight / ITEM) + 1);
  list.removeAttribute('aria-activedescendant');
  $('items').replaceChildren(...inView.map((detection, i) => {
    const item = Object.assign(element('div', ''), {
      id: `item-${first + i}`,
      role: 'option',
      ariaSelected: detection === state.chosen,
      ariaPosInSet: first + i + 1,
      ariaSetSize: state.listed.length,
      title: report.classes[detection.label],
      onclick: () => choose(detection),
    });
    item.style.top = `${(first + i) * ITEM}px`;
    item.append(element('span', spanText(detection), 'span'),
      element('span', report.classes[detection.label], 'label'),
      element('span', scoreText(detection.score)));
    if (detection === state.chosen) list.setAttribute('aria-activedescendant', item.id);
    return item;
  }));
}

function drawTime() {
  const { time } = state;
  $('playhead').hidden = time < state.from || time > state.to;
  $('playhead').style.left = `${toX(time)}px`;
  $('time').value = clock(time);
  const active = state.listed.filter((d) => d.start <= time + 1e-3 && time + 1e-3 < d.end);
  const labels = new Set(active.sort((a, b) => b.score - a.score).map((d) => d.label));
  $('active').replaceChildren(
    ...[...labels].slice(0, 12).map((label) => element('span', report.classes[label])));
}

// A cleared canvas whose unit is one CSS pixel.
function prepare(canvas, width, height) {
  Object.assign(canvas, {
    width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: '13px system-ui, sans-serif', textBaseline: 'middle' });
}

function bar(segment) {
  const left = Math.max(toX(segment.start), state.gutter);
  // A gap of one pixel tells neighbours apart, and the shortest segment stays visible.
  return [left, Math.max(2, Math.min(toX(segment.end), state.gutter + state.width) - left - 1)];
}

const inView = (segment) => segment.end > state.from && segment.start < state.to;
const strongEnough = (detection) => detection.score >= state.threshold;

// Where the scores end, and where detections and ground truth lie, within a row.
const layout = () => (state.data.truth
  ? { floor: 22, found: [23, 8], annotated: [32, 6] } : { floor: 27, found: [28, 10] });

function drawScores(pen, label, floor, height) {
  const { origin, step, steps, scores } = state.data;
  pen.beginPath();
  pen.moveTo(state.gutter, floor);
  for (let x = state.gutter; x < state.gutter + state.width; x++) {
    // The maximum within a pixel, so that a short action shows at any zoom.
    const first = Math.max(0, Math.floor((toTime(x) - origin) / step));
    const stop = Math.min(steps, Math.ceil((toTime(x + 1) - origin) / step));
    let peak = 0;
    for (let i = first; i < stop; i++) peak = Math.max(peak, scores[label * steps + i]);
    pen.lineTo(x, floor - peak / 255 * height);
    pen.lineTo(x + 1, floor - peak / 255 * height);
  }
  pen.lineTo(state.gutter + state.width, floor);
  pen.fill();
}

function shorten(pen, text, room) {
  const letters = [...text].slice(0, 100);
  if (pen.measureText(text).width <= room) return text;
  while (letters.length && pen.measureText(letters.join('') + '…').width > room) letters.pop();
  return letters.join('') + '…';
}

function drawRow(pen, colour, label, top) {
  const { data, chosen } = state, { floor, found, annotated } = layout();
  pen.fillStyle = colour('line');
  pen.fillRect(0, top + ROW - 1, state.gutter + state.width, 1);
  pen.fillStyle = colour('score');
  drawScores(pen, label, top + floor, floor - 3);

  const detections = data.found[label].filter(strongEnough);
  pen.fillStyle = colour('detection');
  for (const detection of detections.filter(inView)) {
    const [left, width] = bar(detection);
    pen.globalAlpha = 0.25 + 0.75 * detection.score;
    pen.fillRect(left, top + found[0], width, found[1]);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = colour('truth');
  for (const segment of data.annotated[label].filter(inView)) {
    const [left, width] = bar(segment);
    pen.fillRect(left, top + annotated[0], width, annotated[1]);
  }
  if (chosen?.label === label && inView(chosen) && !(chosen.score < state.threshold)) {
    const [left, width] = bar(chosen);
    pen.strokeStyle = colour('ink');
    pen.strokeRect(left - 0.5, top + 1.5, width + 1, ROW - 3);
  }

  pen.fillStyle = colour('muted');
  pen.textAlign = 'right';
  pen.fillText(detections.length || '', state.gutter - 8, top + ROW / 2);
  pen.fillStyle = colour(detections.length ? 'ink' : 'muted');
  pen.textAlign = 'left';
  pen.fillText(shorten(pen, report.classes[label], state.gutter - 52), 12, top + ROW / 2);
}

function drawOverview(pen, colour) {
  const { gutter, width, data } = state, scale = width / data.end;
  // Detections per pixel, as a running sum of starts and ends.
  const counts = new Int32Array(width + 2);
  for (const { start, end } of state.listed) {
    counts[clamp(Math.floor(start * scale), 0, width)]++;
    counts[clamp(Math.floor(end * scale), 0, width) + 1]--;
  }
  for (let x = 1; x < counts.length; x++) counts[x] += counts[x - 1];
  const most = Math.max(1, ...counts);
  pen.fillStyle = colour('score');
  for (let x = 0; x < width; x++) {
    pen.fillRect(gutter + x, OVERVIEW - 3, 1, -counts[x] / most * (OVERVIEW - 9));
  }
  pen.strokeStyle = colour('detection');
  pen.strokeRect(gutter + state.from * scale, 3.5,
    Math.max(2, (state.to - state.from) * scale), OVERVIEW - 6);
  pen.fillStyle = colour('muted');
  pen.fillText('Whole video', 12, OVERVIEW / 2 + 1);
}

function draw() {
  const box = $('rows'), style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const ruler = prepare($('ruler'), box.clientWidth, RULER);
  const pen = prepare($('tracks'), box.clientWidth, box.clientHeight);
  const widest = Math.max(...report.classes.map((name) => pen.measureText(name).width));
  state.gutter = Math.ceil(clamp(widest + 54, 110, Math.min(300, box.clientWidth / 3)));
  state.width = Math.max(1, box.clientWidth - state.gutter - 8);
  drawOverview(ruler, colour);

  pen.fillStyle = colour('unlabelled');
  for (const [start, end] of state.data.unlabelled) {
    const [left, width] = bar({ start, end });
    if (inView({ start, end })) pen.fillRect(left, 0, width, box.clientHeight);
  }
  const span = state.to - state.from;
  const tick = TICKS.find((seconds) => seconds / span * state.width >= 80) ?? span;
  ruler.textAlign = 'center';
  pen.fillStyle = colour('line');
  for (let i = Math.ceil(state.from / tick); i * tick <= state.to; i++) {
    const x = Math.round(toX(i * tick)), text = clock(i * tick, tick < 1 ? 1 : 0);
    const limit = box.clientWidth - ruler.measureText(text).width / 2;
    ruler.fillText(text, Math.min(x, limit), (OVERVIEW + RULER) / 2);
    pen.fillRect(x, 0, 1, box.clientHeight);
  }
  pen.fillRect(0, 0, box.clientWidth, 1);

  const stop = Math.min(state.rows.length, (box.scrollTop + box.clientHeight) / ROW);
  for (let row = Math.floor(box.scrollTop / ROW); row < stop; row++) {
    drawRow(pen, colour, state.rows[row], row * ROW - box.scrollTop);
  }
  drawTime();
}

let frame = 0;
function redraw() {
  cancelAnimationFrame(frame);
  if (state.data) frame = requestAnimationFrame(draw);
}

// Mouse and touch

function pointedAt({ offsetX: x, offsetY }) {
  const y = offsetY + $('rows').scrollTop, label = state.rows[Math.floor(y / ROW)];
  if (label === undefined || x < state.gutter) return { label };
  const near = (segments, slack) => segments.find((s) => (
    inView(s) && x >= toX(s.start) - slack && x <= toX(s.end) + slack));
  const { found, annotated } = state.data;
  const onTruth = y % ROW >= layout().annotated?.[0];
  const segments = onTruth ? annotated[label] : found[label].filter(strongEnough);
  return { label, time: toTime(x), segment: near(segments, 0) ?? near(segments, 3) };
}

function showTip(event) {
  const { label, time, segment } = pointedAt(event), tip = $('tip');
  $('tracks').style.cursor = segment ? 'pointer' : 'default';
  tip.hidden = label === undefined;
  if (tip.hidden) return;
  const { origin, step, steps, scores } = state.data, lines = [report.classes[label]];
  const at = Math.floor((time - origin) / step);
  if (at >= 0 && at < steps) {
    lines.push(`score at ${clock(time)}: ${(scores[label * steps + at] / 255).toFixed(2)}`);
  }
  if (segment?.score >= 0) lines.push(`detection ${spanText(segment)}: ${scoreText(segment.score)}`);
  else if (segment) lines.push(`ground truth ${spanText(segment)}`);
  tip.textContent = lines.join('\n');
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
}

let drag = null;
Object.assign($('tracks'), {
  onpointerdown(event) {
    drag = { x: event.offsetX, from: state.from, moved: false };
    this.setPointerCapture(event.pointerId);
  },
  onpointermove(event) {
    if (!event.buttons || !drag) return showTip(event);
    const pixels = event.offsetX - drag.x, span = state.to - state.from;
    drag.moved ||= Math.abs(pixels) > 4;
    if (drag.moved) setView(drag.from - pixels / state.width * span, span);
  },
  onpointerleave() { $('tip').hidden = true; },
  onclick(event) {
    if (drag?.moved || event.offsetX < state.gutter) return;
    const { segment } = pointedAt(event);
    // Seeking to a start that is out of view must not move what a second click hits.
    const { from, to } = state;
    if (segment) choose(segment);
    else seek(toTime(event.offsetX));
    setView(from, to - from);
  },
  ondblclick(event) {
    const { segment } = pointedAt(event);
    if (!segment) return zoom(2, toTime(event.offsetX));
    const length = segment.end - segment.start;
    setView(segment.start - length / 2, 2 * length);
  },
});

let onOverview = false;
Object.assign($('ruler'), {
  onpointerdown(event) {
    onOverview = event.offsetY < OVERVIEW;
    this.setPointerCapture(event.pointerId);
    this.onpointermove(event);
  },
  onpointermove(event) {
    if (!event.buttons || event.offsetX < state.gutter) return;
    if (!onOverview) return seek(clamp(toTime(event.offsetX), state.from, state.to));
    const time = (event.offsetX - state.gutter) / state.width * state.data.end;
    const span = state.to - state.from;
    setView(time - span / 2, span);
    seek(time);
  },
});

$('timeline').addEventListener('wheel', (event) => {
  const span = state.to - state.from;
  if (event.ctrlKey || event.metaKey || event.target === $('ruler')) {
    const anchor = clamp(toTime(event.offsetX), state.from, state.to);
    zoom(Math.exp(clamp(-event.deltaY, -40, 40) / 100), anchor);
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    setView(state.from + (event.deltaX || event.deltaY) / state.width * span, span);
  } else {
    return;
  }
  event.preventDefault();
}, { passive: false });

// Keys and controls

function openNext(direction) {
  if (state.index + direction in report.ids) open(state.index + direction);
}

const KEYS = {
  ' ': () => video.readyState && (video.paused ? video.play() : video.pause()),
  arrowleft: (event) => seek(state.time - (event.shiftKey ? 10 : 1)),
  arrowright: (event) => seek(state.time + (event.shiftKey ? 10 : 1)),
  n: () => chooseNext(1),
  p: () => chooseNext(-1),
  '+': () => zoom(2),
  '=': () => zoom(2),
  '-': () => zoom(0.5),
  0: () => setView(0, Infinity),
  '[': () => setThreshold(state.threshold - 0.05),
  ']': () => setThreshold(state.threshold + 0.05),
  ',': () => openNext(-1),
  '.': () => openNext(1),
  '/': () => $('search').focus(),
  '?': () => $('help').showModal(),
};
const LIST_KEYS = {
  arrowdown: KEYS.n,
  arrowup: KEYS.p,
  home: () => choose(state.listed[0]),
  end: () => choose(state.listed.at(-1)),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase(), { target } = event;
  if (target === $('search') && key === 'enter') return $('list').focus();
  // A control keeps the keys that it uses itself. AltGr types [ and ] in many layouts.
  const taken = target === $('search') || $('help').open
    || (key === ' ' && target.matches('button, select, video, [type=checkbox]'))
    || (key.startsWith('arrow') && target.matches('select, video, [type=range]'))
    || event.metaKey || event.ctrlKey !== event.altKey;
  const action = (target === $('list') && LIST_KEYS[key]) || KEYS[key];
  if (taken || !action || !state.data) return;
  event.preventDefault();
  action(event);
};

function followVideo() {
  if (!video.readyState) return;
  const wasInView = state.time >= state.from && state.time <= state.to;
  state.time = video.currentTime;
  // Someone who has moved the view away from the playhead is not pulled back.
  if (wasInView && !video.paused) reveal(state.time);
  drawTime();
}

Object.assign(video, {
  onplay: function follow() {
    followVideo();
    if (!video.paused) requestAnimationFrame(follow);
  },
  onseeking: followVideo,
  onloadedmetadata() {
    // A browser that knows the sound's codec but not the picture's reports no error.
    if (!video.videoWidth) video.onerror();
    else if (state.time) video.currentTime = state.time;
  },
  onerror() {
    const { link, file } = state.data;
    showVideo(null, link && video.getAttribute('src') === link
      ? `${file} is not where it was, or this browser cannot play it.`
      : 'This browser cannot play the video.');
  },
});

$('choose').onclick = () => $('file').click();
$('file').onchange = () => {
  showVideo(URL.createObjectURL($('file').files[0]));
  $('file').value = '';
};
$('threshold').oninput = () => setThreshold($('threshold').valueAsNumber);
$('search').oninput = $('all').onchange = $('order').onchange = filter;
$('zoom-in').onclick = KEYS['+'];
$('zoom-out').onclick = KEYS['-'];
$('zoom-fit').onclick = KEYS[0];
$('help-button').onclick = KEYS['?'];
$('videos').onchange = () => open($('videos').selectedIndex);
$('list').onscroll = drawList;
$('rows').onscroll = redraw;
matchMedia('(prefers-color-scheme: dark)').onchange = redraw;
const resizing = new ResizeObserver(() => { drawList(); redraw(); });
resizing.observe($('rows'));
resizing.observe($('list'));

for (const id of report.ids) $('videos').add(new Option(id));
$('videos').hidden = report.ids.length === 1;
$('name').hidden = report.ids.length > 1;
open(0);
