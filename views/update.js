/**
 * Gives `parent` these children by changing what is there, so that focus, open folds and scroll positions stay.
 * A node that stays keeps its listeners, so a listener must read what it needs from the document.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function updateChildren(parent, children) {
  /** @type {ChildNode[]} */
  const unmatched = [...parent.childNodes];
  for (const child of children) {
    const position = unmatched.findIndex((node) => identity(node) === identity(child));
    const match = unmatched[position];
    if (match) {
      for (const gone of unmatched.splice(0, position)) gone.remove();
      unmatched.shift();
      updateNode(match, child);
    } else {
      parent.insertBefore(child, unmatched[0] ?? null);
    }
  }
  for (const gone of unmatched) gone.remove();
}

/**
 * What makes a node the same one in two drawings: its tag, and its key or else its classes.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList.value}`;
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function updateNode(node, model) {
  if (node instanceof Element && model instanceof Element) {
    for (const name of node.getAttributeNames()) {
      // Whether a fold is open is the reader's choice.
      if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of model.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    updateChildren(node, [...model.childNodes]);
  } else if (node.nodeValue !== model.nodeValue) {
    node.nodeValue = model.nodeValue;
  }
}
