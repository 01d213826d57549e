// The site's own worker, through the messages of crates/protocol.

import { inputs, type Work } from "../work.ts";
import type { Contender, Files } from "./contender.ts";

interface Report {
  steps: { name: string; cached: boolean; ms: number }[];
  diagnostics: { severity: string; message: string }[];
}

class Engine {
  private readonly worker: Worker;
  private readonly files: Files;
  private number = 0;
  /** A file with a new id is read from its `Blob` again. */
  uploadId = 0;

  private constructor(worker: Worker, files: Files) {
    this.worker = worker;
    this.files = files;
  }

  static async start(files: Files, needsFull: boolean): Promise<Engine> {
    const page = await (await fetch("/site/index.html")).text();
    const name = needsFull ? "rowplay-worker-full" : "rowplay-worker";
    const script = new RegExp(`"${name}" content="([^"]+)"`).exec(page)?.[1];
    const engine = new Engine(new Worker(`/site/${script}`), files);
    await engine.hear("Ready");
    return engine;
  }

  private hear<T>(kind: string): Promise<[T, Blob]> {
    return new Promise((resolve, reject) => {
      this.worker.onerror = (event) => reject(new Error(event.message));
      this.worker.onmessage = ({ data: [reply, blob] }) => {
        if (reply[kind]) resolve([reply[kind][1], blob]);
      };
    });
  }

  async run(pipeline: string): Promise<Report> {
    const uploads = [...this.files.keys()].map((name) => ({
      name: `${name}.csv`,
      id: this.uploadId,
    }));
    const job = {
      id: ++this.number,
      pipeline: `format = 1\n${pipeline}`,
      uploads,
      meanings: new Uint8Array(),
      following: "Leave",
      focus: { turns: [] },
      has_typed_checks: false,
    };
    this.worker.postMessage([{ Run: job }, ...this.files.values()]);
    const [report] = await this.hear<Report>("Finished");
    const error = report.diagnostics.find((it) => /error/i.test(it.severity));
    if (error) throw new Error(error.message);
    return report;
  }

  async ask(question: object): Promise<Blob> {
    this.worker.postMessage([{ Ask: [++this.number, question] }]);
    const [answer, blob] = await this.hear<{ Err?: Error }>("Answer");
    if (answer.Err) throw new Error(answer.Err.message);
    return blob;
  }
}

export async function start(
  _name: string,
  work: Work,
  files: Files,
): Promise<Contender> {
  const engine = await Engine.start(
    files,
    work.needsFull ?? work.pipeline.includes("[databases."),
  );
  const result = work.result ?? { Output: "Result" };
  return {
    async reset() {
      // A run drops whatever it does not use.
      const loaded =
        work.loading?.pipeline ?? (work.isLoaded ? inputs(work.files) : "");
      await engine.run(loaded);
      if (!work.isLoaded) engine.uploadId++;
    },
    async run() {
      const { steps } = await engine.run(work.pipeline);
      const isLoaded = (step: string): boolean =>
        Boolean(work.isLoaded) && work.files.some((file) => file === step);
      const cached = steps.find((step) => step.cached && !isLoaded(step.name));
      if (cached) throw new Error(`${cached.name} was cached`);
    },
    async gather() {
      // A table's rows are stored already.
      if ("Output" in result) await engine.ask({ Gather: result });
    },
    async csv() {
      const what = { content: { Csv: result }, exact: true };
      return (await engine.ask({ Export: what })).text();
    },
  };
}
