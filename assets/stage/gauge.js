// What the link is like, judged from the frames that cross it. Times are in ms.

const NEAR_MS = 40; // a link that a frame has lately crossed so fast needs no care
const LEAST_SPACING_MS = 33;
const LEAST_TIMED = 2000; // bytes; fewer come in one packet
const MOST_IN_FLIGHT = 10;
const HEADROOM = 1.15;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

function add(values, value, most) {
  if (values.push(value) > most) values.shift();
}

export class Gauge {
  #crossings = []; // a request there and its whole frame back, without the server's time
  #trips = []; // the same, to the frame's first byte
  #rates = [];
  #sizes = [];
  #work = [];

  constructor() {
    const [page] = performance.getEntriesByType("navigation");
    if (page?.transferSize && page.responseStart > page.requestStart) this.#crossings.push(page.responseStart - page.requestStart);
  }

  get isSlow() {
    return Math.min(...this.#crossings) > NEAR_MS;
  }

  // In bytes a second, or 0 until it is known.
  get rate() {
    return Math.round(median(this.#rates) ?? 0);
  }

  // Between requests, so that neither the link nor the server gets more than it can take.
  get spacing() {
    return Math.max(LEAST_SPACING_MS, HEADROOM * this.#transit, median(this.#work) ?? 0);
  }

  // How many requests may be in flight.
  get window() {
    if (!this.isSlow || !this.#trips.length) return 1;
    const lag = Math.min(...this.#trips) + this.#transit + (median(this.#work) ?? 0);
    return Math.min(Math.ceil(lag / this.spacing + 0.5), MOST_IN_FLIGHT);
  }

  get #transit() {
    return this.rate ? (1000 * Math.max(0, ...this.#sizes)) / this.rate : 0;
  }

  note(request, frame, { announced, ended, bytes }) {
    const work = 1000 * (announced ?? frame).seconds;
    if (!announced || announced.whole) add(this.#crossings, ended - request.at - work, 16);
    if (!announced) return;
    add(this.#trips, announced.at - request.at - work, 200);
    if (announced.whole && bytes >= LEAST_TIMED) add(this.#rates, (1000 * bytes) / Math.max(ended - announced.at, 0.1), 9);
    if (!request.moving) return;
    add(this.#sizes, bytes, 3);
    add(this.#work, work, 5);
  }
}
