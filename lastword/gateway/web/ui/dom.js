// Screens are functions that describe elements, and `render` changes only what differs. So an
// update leaves the focus, the selection and a half-typed field alone. A string is always text.

/**
 * Attributes, plus: `on…` handlers; `key`, an identity among siblings; `style`, CSS properties;
 * `mounted`, called once the element is on the page; and `memo`, a list of what the children
 * depend on: while that stays the same, they are left as they are.
 * @typedef {Record<string, any>} Props
 * @typedef {{tag: string, props: Props, children: Child[]}} View
 * @typedef {View | string | false | null | undefined | Children | (() => Children)} Child
 * @typedef {Child[]} Children
 * @typedef {{node: Element | Text, props: Props, children: Map<string, Drawn>}} Drawn
 */

const SVG = "http://www.w3.org/2000/svg";
const NOT_ATTRIBUTES = new Set(["key", "memo", "mounted"]);

/** @type {(() => void)[]} */
const whenMounted = [];

/**
 * @param {string} selector A tag and its classes, such as `button.primary`.
 * @param {Props | null} [props]
 * @param {Children} children
 * @returns {View}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (props?.class) classes.push(props.class);
  return { tag, props: { ...props, class: classes.join(" ") || null }, children };
}

/** @param {Element} node @returns {(children: Children) => void} */
export function renderer(node) {
  const root = { node, props: {}, children: new Map() };
  return (children) => {
    updateChildren(root, children);
    for (const call of whenMounted.splice(0)) call();
  };
}

/** @param {Drawn} parent @param {Children} children */
function updateChildren(parent, children) {
  const wanted = byIdentity(children, "", new Map());
  for (const [identity, { node }] of parent.children) {
    if (wanted.has(identity)) continue;
    parent.children.delete(identity);
    node.remove();
  }
  let next = parent.node.firstChild;
  for (const [identity, view] of wanted) {
    const drawn = parent.children.get(identity) ?? create(view, parent);
    parent.children.set(identity, drawn);
    update(drawn, view);
    if (drawn.node === next) next = next.nextSibling;
    else parent.node.insertBefore(drawn.node, next);
  }
}

/**
 * A child that is left out keeps its position, so its siblings keep their elements.
 * @param {Children} children @param {string} path @param {Map<string, View | string>} found
 */
function byIdentity(children, path, found) {
  children.forEach((child, index) => {
    if (!child) return;
    if (typeof child === "string") found.set(`${path}/${index}`, child);
    else if (typeof child === "function") byIdentity(child(), `${path}/${index}`, found);
    else if (Array.isArray(child)) byIdentity(child, `${path}/${index}`, found);
    else found.set(`${path}/${child.props.key ?? index}<${child.tag}`, child);
  });
  return found;
}

/** @param {View | string} view @param {Drawn} parent @returns {Drawn} */
function create(view, parent) {
  if (typeof view === "string") return { node: new Text(), props: {}, children: new Map() };
  const isSvg = view.tag === "svg" || parent.node instanceof SVGElement;
  const node = isSvg ? document.createElementNS(SVG, view.tag) : document.createElement(view.tag);
  if (view.props.mounted) whenMounted.push(() => view.props.mounted(node));
  return { node, props: {}, children: new Map() };
}

/** @param {Drawn} drawn @param {View | string} view */
function update(drawn, view) {
  const { node, props: before } = drawn;
  if (typeof view === "string") {
    if (node.nodeValue !== view) node.nodeValue = view;
    return;
  }
  const { props } = view;
  for (const name in { ...before, ...props }) {
    if (props[name] !== before[name] && !NOT_ATTRIBUTES.has(name)) {
      set(/** @type {HTMLElement} */ (node), name, props[name], before[name]);
    }
  }
  drawn.props = props;
  /** @type {unknown[] | undefined} */
  const memo = props.memo;
  const isUnchanged = memo?.every((part, index) => part === before.memo?.[index]);
  if (!isUnchanged) updateChildren(drawn, view.children);
}

/** @param {HTMLElement} node @param {string} name @param {any} value @param {any} before */
function set(node, name, value, before) {
  if (name.startsWith("on")) {
    Object.assign(node, { [name]: value ?? null });
  } else if (name === "style") {
    // The content security policy forbids the attribute.
    for (const property in value) node.style.setProperty(property, value[property]);
  } else if (name === "value" && node instanceof HTMLInputElement) {
    const isTypedIn = node.value !== (before ?? "");
    if (!isTypedIn) node.value = value ?? "";
  } else if (value === false || value === null || value === undefined) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value === true ? "" : value);
  }
}
