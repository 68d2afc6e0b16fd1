// The socket. Only as many requests are in flight as the link holds, and input gathers behind them, so lag cannot build up.

import { Arrivals } from "./arrivals.js";
import { Gauge } from "./gauge.js";
import { keep, keptEvents } from "./kept.js";

const REFRESH_MS = 15;
const SETTLE_MS = 140;
const [MAX_EVENTS, MAX_PANELS] = [2000, 100];
const [REFUSED, FULL] = [1008, 1013];

export class Connection {
  sent = 0; // requests on this socket; a frame says how many it has `answered`
  #socket;
  #events = [];
  #moving = false;
  #wanted = false;
  #inFlight = []; // oldest first
  #gauge = new Gauge();
  #animating = false;
  #holding = false;
  #failures = 0;
  #sentAt = 0;
  #timer;
  #pointer = null;
  #asked = null;
  #sizes = new Map();
  #resized = false;

  // `view` has draw(frame), measure(), progress(task, fraction), status(state), askForFiles(chooser), isAlive() and the signal `ended`.
  constructor(url, ticket, view) {
    this.url = url;
    this.ticket = ticket;
    this.view = view;
    this.link = location.search.slice(1);
    addEventListener("storage", () => keptEvents().forEach((event) => this.send(event)), { signal: view.ended });
  }

  close() {
    clearTimeout(this.#timer);
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  // The latest value of a control replaces the one before; a pointer's whole path is kept.
  send(event, moving = false) {
    const last = this.#events.at(-1);
    const replaces = last?.[0] === event[0] && last[1] === event[1] && event[0] === "change";
    if (replaces || this.#events.length >= MAX_EVENTS) this.#events.pop();
    this.#events.push(event);
    this.request(moving);
  }

  // A panel's size travels with the next request. Only one that `sharpens` is worth a request of its own. Says whether it is new.
  sized(key, size, sharpens) {
    if (`${this.#sizes.get(key)}` === `${size}`) return false;
    this.#sizes.delete(key);
    this.#sizes.set(key, size);
    this.#resized = true;
    if (sharpens) this.request(this.#wanted && this.#moving);
    return true;
  }

  // `pointer` has `at`, a picture's key with x and y, and `show`, for the value there. Null ends it.
  point(pointer) {
    this.#pointer = pointer;
    if (!pointer || this.#asked || this.#inFlight.length || this.#animating || this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#asked = pointer;
    this.#socket.send(JSON.stringify({ pointing: pointer.at }));
  }

  #hear(message, arrivals) {
    if (Array.isArray(message)) return this.view.progress(...message);
    if (message.coming) return arrivals.announce(message);
    const [asked, pointer] = [this.#asked, this.#pointer];
    this.#asked = null;
    if (pointer?.at[0] === asked.at[0]) pointer.show(message.value);
    if (pointer !== asked) this.point(pointer);
  }

  askForFiles(chooser) {
    this.view.askForFiles(chooser);
  }

  // Whether the frame being drawn is older than the visitor's last word on this.
  isPending(key) {
    return this.awaits((event) => event[1] === key);
  }

  // Whether such an event has yet to be answered.
  awaits(isSuch) {
    return [this.#events, ...this.#inFlight.map(({ events }) => events)].some((events) => events.some(isSuch));
  }

  get isSlow() {
    return this.#gauge.isSlow;
  }

  get #isRefining() {
    return this.#inFlight.length === 1 && this.#inFlight[0].link === null && !this.#inFlight[0].events.length && !this.#inFlight[0].moving;
  }

  request(moving = false) {
    this.#wanted = true;
    this.#moving = moving;
    this.#ask();
  }

  #ask() {
    if (!(this.#wanted || this.#animating) || this.#holding || this.#socket?.readyState !== WebSocket.OPEN) return;
    // Input goes past a request that only refines, so that the server can give that up.
    if (this.#inFlight.length >= this.#gauge.window + (this.#events.length > 0 && this.#isRefining)) return;
    clearTimeout(this.#timer);
    const early = this.#inFlight.length ? this.#sentAt + this.#gauge.spacing - performance.now() : 0;
    if (early > 1) return void (this.#timer = setTimeout(() => this.#ask(), early));
    this.#wanted = false;
    this.#transmit({ events: this.#events.splice(0), link: null, drafts: true, moving: this.#moving || this.#animating });
    this.#ask();
  }

  #transmit(request) {
    // Only a slow link's frame can follow one that the server gave up.
    const isSlow = this.#inFlight.length ? "rate" in this.#inFlight[0] : this.#gauge.isSlow;
    if (isSlow) request.rate = this.#gauge.rate;
    this.#sentAt = performance.now();
    this.#inFlight.push({ ...request, number: ++this.sent, at: this.#sentAt });
    this.view.status("waiting");
    if (this.#resized || request.link !== null) request.sizes = Object.fromEntries([...this.#sizes].slice(-MAX_PANELS));
    this.#resized = false;
    this.#socket.send(JSON.stringify(request));
  }

  open() {
    this.close();
    const socket = (this.#socket = new WebSocket(this.url));
    socket.binaryType = "arraybuffer";
    const arrivals = new Arrivals((...arrival) => socket === this.#socket && this.#receive(...arrival));
    socket.onopen = () => {
      [this.#asked, this.#inFlight, this.sent, this.#animating] = [null, [], 0, false];
      socket.send(JSON.stringify(this.ticket));
      this.#transmit({ events: keptEvents(), link: this.link, moving: false, address: location.origin + location.pathname });
    };
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#hear(JSON.parse(data), arrivals) : arrivals.add(data));
    socket.onclose = ({ code, reason }) => {
      if (!this.view.isAlive()) return;
      this.view.status("offline");
      if (reason && (code === REFUSED || code === FULL)) this.view.progress(reason);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.open(), Math.min(2000, 100 * 2 ** this.#failures++));
    };
  }

  #receive(frame, arrival) {
    const request = this.#inFlight.findLast(({ number }) => number <= frame.answered);
    this.#inFlight = this.#inFlight.filter(({ number }) => number > frame.answered);
    this.#gauge.note(request, frame, arrival);
    this.#failures = 0;
    this.link = frame.link;
    keep(frame.keep);
    if (!this.view.isAlive()) return;
    this.#holding = true; // what drawing asks for goes in one request
    try {
      this.view.draw(frame);
      if (!frame.animating && !frame.rough) this.view.measure(); // now, so that a page at rest is sharp
    } finally {
      this.#holding = false;
    }
    this.#animating = frame.animating;
    if (frame.animating) {
      this.view.status("moving");
      this.#pointer?.show("");
      if (performance.now() - request.at > REFRESH_MS && !document.hidden) return this.#ask();
      // An animation asks at most once a screen refresh, and input waits for that.
      this.#holding = true;
      return requestAnimationFrame(() => {
        this.#holding = false;
        this.#ask();
      });
    }
    if (this.#wanted || this.#inFlight.length) {
      this.view.status("waiting");
      return this.#ask();
    }
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    clearTimeout(this.#timer);
    this.view.status(frame.rough ? "moving" : "rest");
    if (!frame.rough) this.point(this.#pointer && { ...this.#pointer });
    if (frame.rough) this.#timer = setTimeout(() => this.request(), SETTLE_MS);
  }
}
