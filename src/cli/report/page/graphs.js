// CFGs and e-graphs, as SVG.

/** The width of a character of 12px monospace text, and of the small notes. */
const [LETTER, SMALL_LETTER] = [7.25, 6.05];
const MAX_LETTERS = 44;
/** An e-graph shows this many of its parts at a time. */
const PAGE_OF_PARTS = 24;
/** A part with more classes than this is unlikely to fit the window. */
const SMALL_PART = 12;
/** A graph shrinks to fit, but no further than this unless asked to. */
const LEAST_FIT = 0.7;

/**
 * A laid-out graph. `boxes` are drawn with their top left corners at the origin.
 * @param {(Size & {element: SVGElement})[]} boxes
 * @param {(Arrow & {label: string})[]} arrows
 * @param {number} layerGap
 */
function drawing(boxes, arrows, layerGap) {
  const layout = layOut(boxes, arrows, layerGap);
  if (!layout)
    return { element: html("p", { class: "empty" }, "Too large to draw here; --dot writes it out."), start: 0 };
  const { width, height, frames, routes } = layout;
  const lines = routes.map(({ path, isBack }, index) =>
    svg("path", { d: path, class: `arrow ${arrows[index].kind} ${isBack ? "back" : ""}` }),
  );
  const heads = routes.map(({ isBack }, index) => {
    const { from, to, kind } = arrows[index];
    const { x, y, width, height } = frames[to];
    if (from === to)
      return svg("path", { d: `M${x + width / 2} ${y + height / 2 - 7}l7 -4v7z`, class: `head ${kind}` });
    const d = isBack ? `M${x + width / 3} ${y + height}l3.5 7h-7z` : `M${x} ${y}l3.5 -7h-7z`;
    return svg("path", { d, class: `head ${kind}` });
  });
  // Where arrows meet, those of the extracted program lie on top.
  const wires = [...lines, ...heads].sort((a, b) => Number(a.matches(".extracted")) - Number(b.matches(".extracted")));
  const labels = routes.map(({ x, y }, index) =>
    arrows[index].label ? svg("text", { x, y, class: "note middle" }, shortened(arrows[index].label, 14)) : null,
  );
  const placed = boxes.map(({ element }, index) =>
    filled(element, { transform: `translate(${frames[index].x - frames[index].width / 2} ${frames[index].y})` }, []),
  );
  const element = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" }, wires, placed, labels);
  element.style.setProperty("--width", `${width}px`);
  element.style.setProperty("--least", `${width * LEAST_FIT}px`);
  return { element, start: frames[0].x / width };
}

/**
 * Graphs that scroll and zoom together.
 * @param {Child[]} graphs
 * @param {number} start Where the view begins, as a share of the width.
 */
function viewport(graphs, start) {
  const canvas = html("div", { class: "canvas" }, graphs);
  /** @type {(share: number) => void} */
  const centre = (share) => void (canvas.scrollLeft = share * canvas.scrollWidth - canvas.clientWidth / 2);
  let scale = 1;
  /** @type {(factor: number) => () => void} */
  const zoom = (factor) => () => {
    const share = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
    const top = canvas.scrollTop * factor;
    canvas.style.setProperty("--scale", String((scale *= factor)));
    centre(share);
    canvas.scrollTop = top;
  };
  requestAnimationFrame(() => centre(start));
  const buttons = [button("−", zoom(2 / 3), { title: "Zoom out" }), button("+", zoom(3 / 2), { title: "Zoom in" })];
  return html("div", { class: "viewport" }, html("div", { class: "zoom" }, buttons), canvas);
}

/**
 * @param {Listing} listing
 * @param {Listing} other
 * @param {string} lonely What a block is that the other side lacks.
 */
function cfgView(listing, other, lonely) {
  /** @type {(block: ListedBlock) => string} */
  const code = (block) => block.lines.map(([, text]) => text).join("\n");
  const twins = new Map(other.blocks.map((block) => [block.id, block]));
  const positions = new Map(listing.blocks.map((block, position) => [block.id, position]));
  const boxes = listing.blocks.map((block) => {
    const [name, size, twin] = [shortened(`%${block.name}`, 24), String(block.lines.length), twins.get(block.id)];
    const [width, height] = [Math.max(name.length * LETTER + size.length * SMALL_LETTER + 24, 60), 24];
    const element = svg(
      "g",
      { class: `block ${!twin ? lonely : code(twin) === code(block) ? "" : "changed"}` },
      svg("title", {}, shortened(`${block.name}:\n${code(block)}`, 2000)),
      svg("rect", { width, height, rx: 4 }),
      svg("text", { x: 8, y: 16 }, name),
      svg("text", { x: width - 7, y: 16, class: "note end" }, size),
    );
    return { width, height, element };
  });
  const arrows = listing.blocks.flatMap(({ id, exits }, from) => {
    const old = new Set(twins.get(id)?.exits.map(([to]) => to));
    return exits.map(([to, label]) => ({
      from,
      to: Number(positions.get(to)),
      kind: old.has(to) ? "" : lonely,
      label: exits.length <= 2 ? label : "",
    }));
  });
  const { element, start } = drawing(boxes, arrows, 30);
  return viewport([element], start);
}

/**
 * A class: a dashed box with its nodes side by side, below the equal terms that were not offered.
 * @param {GraphClass} eclass
 */
function classBox({ title, nodes, is_context, is_control }) {
  const terms = nodes.filter((node) => node.cost === null);
  const lines = terms.map(
    (node) => `= ${shortened(node.text, MAX_LETTERS)}  ${shortened(String(node.rule), MAX_LETTERS)}`,
  );
  const [heading, top] = [shortened(title, MAX_LETTERS), 20 + 13 * lines.length];
  const ports = /** @type {{node: GraphNode, x: number}[]} */ ([]);
  let left = 6;
  const drawn = nodes.flatMap((node) => {
    if (node.cost === null) return [];
    const [text, rule, cost] = [
      shortened(node.text, MAX_LETTERS),
      shortened(node.rule ?? "", MAX_LETTERS),
      figure(node.cost),
    ];
    const width = Math.max(text.length * LETTER, (rule.length + cost.length + 2) * SMALL_LETTER) + 14;
    const element = svg(
      "g",
      { class: `node ${node.is_extracted ? "extracted" : ""}`, transform: `translate(${left} ${top})` },
      svg("title", {}, `${node.text}\n${node.rule ? `offered by ${node.rule}, ` : ""}cost ${node.cost}`),
      svg("rect", { width, height: 34, rx: 4 }),
      svg("text", { x: 7, y: 15 }, text),
      svg("text", { x: 7, y: 28, class: "note rule" }, rule),
      svg("text", { x: width - 7, y: 28, class: "note end" }, cost),
    );
    ports.push({ node, x: left + width / 2 });
    left += width + 6;
    return element;
  });
  const width = lines.concat(heading).reduce((most, line) => Math.max(most, line.length * SMALL_LETTER + 16), left);
  const element = svg(
    "g",
    {
      class: `eclass ${is_control ? "control" : ""} ${is_context ? "context" : ""} ${ports.length > 1 ? "choice" : ""}`,
    },
    svg("rect", { width, height: top + 40, rx: 7 }),
    svg("text", { x: 8, y: 14, class: "note title" }, heading),
    lines.map((line, index) => svg("text", { x: 8, y: 27 + 13 * index, class: "note term" }, line)),
    drawn,
  );
  return { width, height: top + 40, element, ports };
}

/**
 * The parts of an e-graph that only context connects, with those first that took an offer and are easy to take in.
 * @param {GraphClass[]} classes
 */
function partsOf(classes) {
  const neighbours = classes.map(() => /** @type {number[]} */ ([]));
  classes.forEach(({ nodes }, index) => {
    for (const [child] of nodes.flatMap((node) => node.children)) {
      neighbours[index].push(child);
      if (!classes[child].is_context) neighbours[child].push(index);
    }
  });
  const [parts, seen] = [/** @type {{members: number[], rank: number}[]} */ ([]), new Set()];
  classes.forEach(({ is_context }, root) => {
    if (is_context || seen.has(root)) return;
    const members = new Set([root]);
    for (const member of members) for (const next of neighbours[member]) members.add(next);
    for (const member of members) seen.add(member);
    const nodes = [...members].flatMap((member) => classes[member].nodes);
    const isTaken = nodes.some((node) => node.rule && node.is_extracted);
    parts.push({ members: [...members], rank: (isTaken ? 0 : 2) + Number(members.size > SMALL_PART) });
  });
  return parts.sort((a, b) => a.rank - b.rank).map((part) => part.members);
}

/** @param {RoundGraph} round */
function egraphView({ classes }) {
  /** @type {(members: number[]) => ReturnType<typeof drawing>} */
  const draw = (members) => {
    const positions = new Map(members.map((member, position) => [member, position]));
    const boxes = members.map((member) => classBox(classes[member]));
    const arrows = boxes.flatMap(({ ports, width }, from) =>
      ports.flatMap(({ node, x }) => {
        return node.children.map(([child, isNeeded]) => ({
          from,
          to: Number(positions.get(child)),
          port: x - width / 2,
          kind: isNeeded ? "extracted" : "unused",
          label: "",
        }));
      }),
    );
    return drawing(boxes, arrows, 30);
  };
  const waiting = partsOf(classes);
  const next = () => waiting.splice(0, PAGE_OF_PARTS).map(draw);
  const showMore = () => {
    more.before(...next().map((part) => part.element));
    more.hidden = !waiting.length;
  };
  const more = button("Show more", showMore, { class: "more" });
  const first = next();
  more.hidden = !waiting.length;
  return viewport([...first.map((part) => part.element), more], first.length === 1 ? first[0].start : 0);
}
