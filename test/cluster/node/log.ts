import { appendFileSync, createReadStream, writeFileSync } from 'node:fs'
import type { Readable } from 'node:stream'

/** What a container has printed, over all its runs. The file outlives the pod. */
export class Log {
  readonly #file: string
  /** Where in the file each second starts. */
  readonly #marks: { second: number; offset: number }[] = []
  #size = 0

  constructor(file: string) {
    this.#file = file
    writeFileSync(file, '')
  }

  append(output: Buffer): void {
    const second = Math.floor(Date.now() / 1000)
    if (this.#marks.at(-1)?.second !== second) this.#marks.push({ second, offset: this.#size })
    appendFileSync(this.#file, output)
    this.#size += output.length
  }

  read(sinceMs: number): Readable {
    const mark = this.#marks.find(({ second }) => second >= Math.floor(sinceMs / 1000))
    return createReadStream(this.#file, { start: mark?.offset ?? this.#size })
  }
}
