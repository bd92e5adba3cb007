// The view is kept in the address, after the #, so that it survives a reload and Back returns to it.

function remembered(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key);
}

// For changes within a view, such as sorting, which Back should pass over.
function remember(key, value) {
  const state = new URLSearchParams(location.hash.slice(1));
  if (value) state.set(key, value);
  else state.delete(key);
  history.replaceState(null, "", `#${state}`);
}

function addressOf(view, name) {
  return `#${new URLSearchParams(name === undefined ? { view } : { view, name })}`;
}

function link(view, name, ...content) {
  return html("a", { href: addressOf(view, name) }, content.length ? content : name);
}
