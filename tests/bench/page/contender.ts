import type { Work } from "../work.ts";

export type Files = Map<string, Blob>;

/** One engine, set up for one piece of work. */
export interface Contender {
  /** Forgets the last result, and loads what the work starts from. It is not timed. */
  reset(): Promise<void>;
  run(): Promise<void>;
  /** Builds what a lazy engine has left of its result. */
  gather?(): Promise<void>;
  /** The last result, with a header line. */
  csv(): Promise<string>;
}

/** `undefined` if the engine cannot do the work. */
export type Start = (
  name: string,
  work: Work,
  files: Files,
) => Promise<Contender | undefined>;
