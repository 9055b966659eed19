// Lays a directed graph out in layers, from top to bottom.

/** @typedef {{width: number, height: number}} Size */
/** @typedef {{from: number, to: number, kind: string, port?: number}} Arrow It starts `port` right of its box's middle. */
/** @typedef {Size & {x: number, y: number}} Frame `x` is its middle, and `y` its top. */
/** @typedef {{path: string, isBack: boolean, x: number, y: number}} Route `x` and `y` are for its label. */
/** @typedef {Frame & {layer: number, above: Cell[], below: Cell[]}} Cell A box, or where a lane crosses a layer. */

const GAP = 18;
const LANE_GAP = 9;
/** A lane holds its place this many times as firmly as a box. */
const LANE_WEIGHT = 4;
const MARGIN = 14;
const SWEEPS = 8;
const MAX_BOXES = 5_000;
/** Deeply nested loops need a number of lane cells that is quadratic in their blocks. */
const MAX_LANE_CELLS = 100_000;

/**
 * The boxes in reverse postorder, in which only arrows that close a cycle lead backwards.
 * @param {number[][]} successors
 */
function reversePostorder(successors) {
  const [visited, order] = [new Int32Array(successors.length).fill(-1), /** @type {number[]} */ ([])];
  for (let root = 0; root < successors.length; root++) {
    const stack = visited[root] < 0 ? [root] : [];
    visited[root] = Math.max(visited[root], 0);
    while (stack.length) {
      const box = stack[stack.length - 1];
      // The last successor goes first, so that the first ends up on the left.
      const next = successors[box].at(-++visited[box]);
      if (next === undefined) order.push(/** @type {number} */ (stack.pop()));
      else if (visited[next] < 0) {
        visited[next] = 0;
        stack.push(next);
      }
    }
  }
  return order.reverse();
}

/**
 * Puts the cells of a layer as near to where they want to be as their order and widths allow.
 * @param {Cell[]} layer
 * @param {(cell: Cell) => number} wanted
 */
function spread(layer, wanted) {
  /** Runs of cells that touch, each with the weighted sum of the shifts that its cells ask for. */
  const runs = /** @type {{sum: number, weight: number, count: number}[]} */ ([]);
  const offsets = [0];
  layer.forEach((cell, index) => {
    const left = layer[index - 1];
    if (left)
      offsets.push(offsets[index - 1] + (left.width + cell.width) / 2 + (left.width || cell.width ? GAP : LANE_GAP));
    const weight = cell.width ? 1 : LANE_WEIGHT;
    const run = { sum: weight * (wanted(cell) - offsets[index]), weight, count: 1 };
    for (let last; (last = runs.at(-1)) && last.sum / last.weight > run.sum / run.weight; runs.pop()) {
      run.sum += last.sum;
      run.weight += last.weight;
      run.count += last.count;
    }
    runs.push(run);
  });
  let index = 0;
  for (const { sum, weight, count } of runs) {
    for (const end = index + count; index < end; index++) layer[index].x = sum / weight + offsets[index];
  }
}

/**
 * Orders and places each layer by its neighbours, downwards and upwards in turn.
 * @param {Cell[][]} layers
 * @param {Cell[][]} lanes
 */
function untangle(layers, lanes) {
  /** @type {(cell: Cell, others: Cell[]) => number} */
  const middle = (cell, others) => (others.length ? others.reduce((sum, it) => sum + it.x, 0) / others.length : cell.x);
  for (const layer of layers) spread(layer, () => 0);
  for (let sweep = 0; sweep < 2 * SWEEPS; sweep++) {
    const isDown = sweep % 2 === 0;
    // Once the order is settled, the cells of a lane want one place, so that it runs straight.
    const straight = /** @type {Map<Cell, number>} */ (new Map());
    for (const lane of sweep > SWEEPS ? lanes : []) {
      const x = middle(lane[0], lane);
      for (const cell of lane) straight.set(cell, x);
    }
    for (const layer of isDown ? layers : layers.toReversed()) {
      /** @type {(cell: Cell) => Cell[]} */
      const guides = (cell) => (sweep > SWEEPS ? cell.above.concat(cell.below) : isDown ? cell.above : cell.below);
      const wanted = new Map(layer.map((cell) => [cell, straight.get(cell) ?? middle(cell, guides(cell))]));
      if (sweep <= SWEEPS) layer.sort((a, b) => Number(wanted.get(a)) - Number(wanted.get(b)));
      spread(layer, (cell) => Number(wanted.get(cell)));
    }
  }
}

/**
 * @param {Size[]} boxes
 * @param {Arrow[]} arrows
 * @param {number} layerGap
 * @returns {Size & {frames: Frame[], routes: Route[]} | null} Nothing if it is too large.
 */
function layOut(boxes, arrows, layerGap) {
  if (boxes.length > MAX_BOXES) return null;
  const successors = boxes.map(() => /** @type {number[]} */ ([]));
  for (const { from, to } of arrows) successors[from].push(to);
  const [order, positions] = [reversePostorder(successors), new Int32Array(boxes.length)];
  order.forEach((box, position) => (positions[box] = position));

  /** @type {(size: Size, layer: number) => Cell} */
  const newCell = ({ width, height }, layer) => ({ width, height, layer, x: 0, y: 0, above: [], below: [] });
  const cells = boxes.map((size) => newCell(size, 0));
  const layers = /** @type {Cell[][]} */ ([]);
  for (const box of order) {
    (layers[cells[box].layer] ??= []).push(cells[box]);
    for (const next of successors[box].filter((next) => positions[next] > positions[box])) {
      cells[next].layer = Math.max(cells[next].layer, cells[box].layer + 1);
    }
  }

  // Long arrows of one kind into one box share a lane, which keeps a block with many predecessors legible.
  // Each arrow is a chain of cells up to where it joins a lane that is there already.
  const lanes = /** @type {Map<string, Map<number, Cell>>} */ (new Map());
  let room = MAX_LANE_CELLS;
  const chains = arrows.map(({ from, to, kind }) => {
    const [chain, step] = [[cells[from]], Math.sign(cells[to].layer - cells[from].layer)];
    const key = `${to} ${step} ${kind}`;
    const lane = lanes.get(key) ?? new Map();
    for (let isNew = step !== 0; isNew && room > 0;) {
      const [last, layer] = [chain[chain.length - 1], chain[chain.length - 1].layer + step];
      const known = layer === cells[to].layer ? cells[to] : lane.get(layer);
      const next = known ?? newCell({ width: 0, height: 0 }, layer);
      isNew = !known;
      if (isNew) {
        lanes.set(key, lane.set(layer, next));
        layers[layer].push(next);
        room--;
      }
      (step > 0 ? last.below : last.above).push(next);
      (step > 0 ? next.above : next.below).push(last);
      chain.push(next);
    }
    return chain;
  });
  if (!room) return null;
  untangle(
    layers,
    Array.from(lanes.values(), (lane) => [...lane.values()]),
  );

  const all = layers.flat();
  const left = all.reduce((least, cell) => Math.min(least, cell.x - cell.width / 2), Infinity) - MARGIN;
  const heights = layers.map((layer) => layer.reduce((most, cell) => Math.max(most, cell.height), 0));
  let top = MARGIN;
  layers.forEach((layer, index) => {
    for (const cell of layer) [cell.x, cell.y] = [cell.x - left, top];
    top += heights[index] + layerGap;
  });
  return {
    width: all.reduce((most, cell) => Math.max(most, cell.x + cell.width / 2), 0) + 2 * MARGIN,
    height: top - layerGap + MARGIN,
    frames: cells,
    routes: chains.map((chain, index) => route(chain, arrows[index].port, heights)),
  };
}

/**
 * A curve through a chain of cells. An arrow that leads backwards leaves and enters right of the middle.
 * @param {Cell[]} chain
 * @param {number | undefined} port
 * @param {number[]} heights
 * @returns {Route}
 */
function route(chain, port, heights) {
  const [first, second] = chain;
  if (!second) {
    const [x, y] = [first.x + first.width / 2, first.y + first.height / 2];
    return { path: `M${x} ${y + 7}c22 8 22 -22 0 -14`, isBack: true, x: x + 12, y: y - 10 };
  }
  const isBack = second.layer < first.layer;
  port ??= first.below.length < 2 ? 0 : Math.tanh((second.x - first.x) / 20) * first.width * 0.3;
  let [x, y] = isBack ? [first.x + first.width / 3, first.y] : [first.x + port, first.y + first.height];
  const label = { x: x + (port < 0 && !isBack ? -12 : 12), y: y + (isBack ? -4 : 10) };
  let path = `M${x.toFixed(1)} ${y}`;
  chain.slice(1).forEach((cell, index) => {
    const last = chain[index];
    const [start, end] = isBack ? [last.y, cell.y + heights[cell.layer]] : [last.y + heights[last.layer], cell.y];
    const nextX = isBack ? cell.x + cell.width / 3 : cell.x;
    const bend = (start + end) / 2;
    if (start !== y) path += `V${start}`;
    path += `C${x.toFixed(1)} ${bend} ${nextX.toFixed(1)} ${bend} ${nextX.toFixed(1)} ${end}`;
    [x, y] = [nextX, end];
  });
  const last = chain[chain.length - 1];
  if (isBack && last.width && last.y + last.height !== y) path += `V${last.y + last.height}`;
  return { path, isBack, ...label };
}
