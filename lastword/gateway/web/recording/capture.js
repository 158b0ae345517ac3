/** One run's MediaRecorder, with its level meter. */

import { release } from "./inputs.js";
import { mimeType } from "./problems.js";
import { sleep } from "./waiting.js";

// A reload costs the unfinished chunk, and captions wait for it. Any shorter, and most of
// Firefox's chunks are empty.
const CHUNK_MS = 1000;
const BITS_PER_S = 64_000;
// stop() drops what is still between the microphone and the encoder: the end of the last word.
// In Chromium that is up to one 60 ms packet, plus the device's delay, which is long by Bluetooth.
const DRAIN_MS = 400;
const FLOOR_DB = -60;

export class Capture {
  #microphone;
  #recorder;
  #context = new AudioContext();
  #analyser = new AnalyserNode(this.#context, { fftSize: 8192 });
  #samples = new Float32Array(this.#analyser.fftSize);
  #startedAtMs = performance.now();
  /** @type {AudioNode[]} Held, or the garbage collector can silence them. */
  #sources;
  /** @type {Promise<unknown>} Settles after the last blob, however the recorder came to stop. */
  stopped;

  /**
   * @param {MediaStream} microphone Released when the capture stops.
   * @param {MediaStream | null} shared
   * @param {(blob: Blob, offsetMs: number) => void} onBlob With the offset of the blob's end.
   */
  constructor(microphone, shared, onBlob) {
    this.#microphone = microphone;
    const streams = shared ? [microphone, shared] : [microphone];
    this.#sources = streams.map((stream) => this.#context.createMediaStreamSource(stream));
    for (const source of this.#sources) source.connect(this.#analyser);

    // A microphone alone bypasses the AudioContext, which a phone may suspend.
    const stream = shared ? this.#mixed() : microphone;
    const options = { mimeType: mimeType(), audioBitsPerSecond: BITS_PER_S };
    this.#recorder = new MediaRecorder(stream, options);
    this.#recorder.ondataavailable = ({ data }) => data.size && onBlob(data, this.elapsedMs);
    this.stopped = new Promise((resolve) => (this.#recorder.onstop = resolve));
    this.#recorder.start(CHUNK_MS);
  }

  get elapsedMs() {
    return Math.round(performance.now() - this.#startedAtMs);
  }

  get unplugged() {
    return !this.#microphone.active;
  }

  /** The latest peak, from 0 at -60 dB to 1 at full scale. Null while it cannot be measured. */
  level() {
    if (this.#context.state !== "running") return null;
    this.#analyser.getFloatTimeDomainData(this.#samples);
    const peak = this.#samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    return Math.min(1, Math.max(0, 1 - (20 * Math.log10(peak)) / FLOOR_DB));
  }

  /** Resolves once the last blob has been handed over. */
  async stop() {
    await Promise.race([sleep(DRAIN_MS), this.stopped]);
    if (this.#recorder.state !== "inactive") this.#recorder.stop();
    await this.stopped;
    release(this.#microphone);
    void this.#context.close();
  }

  #mixed() {
    const mix = new MediaStreamAudioDestinationNode(this.#context, { channelCount: 1 });
    this.#analyser.connect(mix);
    return mix.stream;
  }
}
