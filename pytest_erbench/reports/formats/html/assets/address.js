// The page's state lives in its address, as in #cases?result=wrong&sort=-r2&open=17.

function parseAddress(hash) {
  const [, section, query] = /^#?([^?]*)(?:\?(.*))?$/su.exec(hash);
  return { section, state: query === undefined ? null : Object.fromEntries(new URLSearchParams(query)) };
}

class Address {
  /** `render` is given the state at the start, and whenever a link or the browser changes it. */
  constructor(render) {
    this.render = render;
    document.addEventListener("click", (event) => this.follow(event));
    // An entry that this page made has a state, and the browser restores its scroll position.
    addEventListener("popstate", ({ state }) => this.arrive(state === null));
  }

  get state() {
    return parseAddress(location.hash).state ?? {};
  }

  arrive(shouldScroll) {
    this.render(this.state);
    const section = byId(parseAddress(location.hash).section);
    const openCase = this.state.open && section?.querySelector(".detail")?.previousSibling;
    if (shouldScroll) (openCase || section)?.scrollIntoView();
  }

  /** Record a state without drawing it. A small step replaces the last entry of the history. */
  write(state, { section = "cases", isSmallStep = false } = {}) {
    const query = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value !== "")));
    const hash = query ? `#${section}?${query}` : `#${section}`;
    history[isSmallStep || hash === location.hash ? "replaceState" : "pushState"]({}, "", hash);
  }

  go(state, options) {
    this.write(state, options);
    this.render(this.state);
  }

  /** Go to a section, and take the keyboard's focus along. */
  jump(section, state) {
    this.go(state, { section });
    const target = byId(section);
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  /** A link to a section keeps the table as it is. */
  follow(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { section, state } = parseAddress(link.getAttribute("href"));
    this.jump(section, state ?? this.state);
  }
}
