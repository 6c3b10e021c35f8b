// A draft is some YAML, as it was last written by hand, and the edits made in its form since. It lasts as long as the tab.

const burst = 1000;

export class Draft {
  #from;
  #past = [];
  #future = [];
  #lastChange = {};

  // origin is the YAML that a draft starts from, and isStale says that this one began with another.
  constructor(from, origin) {
    this.#from = from;
    this.origin = origin;
    this.state = JSON.parse(sessionStorage.getItem(from)) ?? this.#fresh();
  }

  // kept returns what the drafts of this tab started from.
  static kept() {
    return Object.keys(sessionStorage);
  }

  get isStale() {
    return this.state.origin !== this.origin;
  }

  get isChanged() {
    return this.state.yaml !== this.origin || this.state.edits.length > 0;
  }

  #fresh() {
    return { origin: this.origin, yaml: this.origin, edits: [] };
  }

  // The next letter in a field takes the place of the last edit. Each press of a button counts.
  edit(path, value, isPressed) {
    const { edits } = this.state;
    const kept = !isPressed && edits.at(-1)?.path === path ? edits.slice(0, -1) : edits;
    this.#change({ ...this.state, edits: [...kept, { path, value }] }, isPressed ? undefined : path);
  }

  // edits are those that the YAML does not have yet.
  write(yaml, edits) {
    this.#change({ ...this.state, yaml, edits }, "yaml");
  }

  discard() {
    this.#change(this.#fresh());
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  // A burst of typing in one place is undone at once.
  #change(state, place) {
    const now = performance.now();
    if (!place || place !== this.#lastChange.place || now - this.#lastChange.time > burst) this.#past.push(this.state);
    this.#lastChange = { place, time: now };
    this.#future = [];
    this.#set(state);
  }

  #travel(to, from) {
    if (to.length === 0) return;
    from.push(this.state);
    this.#lastChange = {};
    this.#set(to.pop());
  }

  #set(state) {
    this.state = state;
    if (this.isChanged) sessionStorage.setItem(this.#from, JSON.stringify(state));
    else sessionStorage.removeItem(this.#from);
  }
}
