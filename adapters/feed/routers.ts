import type { Position } from '../../ingress/live/entry.ts'
import type { RelayedRouter } from '../../ingress/live/watch.ts'
import type { Relay } from '../config-client/relay.ts'
import type { Channel } from './channel.ts'

export type RouterIdentity = Pick<RelayedRouter, 'id' | 'connection' | 'name'>

/** For a router that answers heartbeats and yet applies nothing. */
const MOST_AWAITED = 1000

/** One router's progress, translated from the revisions of its table to those of the config service. */
export class Progress {
  readonly #identity: RouterIdentity
  readonly #channel: Pick<Channel, 'revision'>
  readonly #onAdvance: () => void
  /** By the table's revision, oldest first: the latest live revision that a router which has it serves. */
  readonly #awaited = new Map<number, Position>()
  #revision = -1
  #serving: Position | undefined

  constructor(identity: RouterIdentity, channel: Pick<Channel, 'revision'>, onAdvance: () => void) {
    this.#identity = identity
    this.#channel = channel
    this.#onAdvance = onAdvance
  }

  get report(): RelayedRouter {
    return { ...this.#identity, serving: this.#serving }
  }

  /** A live change that left this router's table alone is served as soon as all before it are. */
  expect(position: Position): void {
    this.#awaited.set(this.#channel.revision, position)
    if (this.#awaited.size > MOST_AWAITED) this.#awaited.delete(this.#awaited.keys().next().value as number)
    this.served(this.#revision)
  }

  served(revision: number): void {
    const before = this.#serving
    this.#revision = Math.min(revision, this.#channel.revision)
    for (const [needed, position] of this.#awaited) {
      if (needed > this.#revision) break
      this.#serving = position
      this.#awaited.delete(needed)
    }
    if (this.#serving !== before) this.#onAdvance()
  }
}

/** The routers on this controller's feed. */
export class Routers implements Relay {
  readonly #connected = new Set<Progress>()
  #position: Position | undefined
  #listener: (router: RelayedRouter) => void = () => {}

  get count(): number {
    return this.#connected.size
  }

  join(identity: RouterIdentity, channel: Channel): Progress {
    const progress: Progress = new Progress(identity, channel, () => this.#listener(progress.report))
    this.#connected.add(progress)
    if (this.#position) progress.expect(this.#position)
    this.#listener(progress.report)
    return progress
  }

  leave(progress: Progress): void {
    this.#connected.delete(progress)
    this.#listener({ ...progress.report, gone: true })
  }

  reached({ epoch, revision, stamp, time }: Position): void {
    const position = { epoch, revision, stamp, time }
    this.#position = position
    for (const progress of this.#connected) progress.expect(position)
  }

  routers(): Iterable<RelayedRouter> {
    return this.#connected.values().map(({ report }) => report)
  }

  listen(listener: (router: RelayedRouter) => void): void {
    this.#listener = listener
  }
}
