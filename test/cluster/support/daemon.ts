import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { until } from './until.ts'

interface DaemonOptions {
  command: string[]
  logFile: string
  isReady: () => unknown
  env?: Record<string, string>
}

/** One of the cluster's programs. It can be stopped and started again. */
export class Daemon {
  readonly #options: DaemonOptions
  #child?: ChildProcess
  #exited?: Promise<unknown>

  constructor(options: DaemonOptions) {
    this.#options = options
  }

  get pid(): number | undefined {
    return this.#child?.pid
  }

  /** Resolves once it is ready. */
  async start(): Promise<void> {
    const { command, logFile, isReady, env } = this.#options
    const log = openSync(logFile, 'a')
    const child = spawn(command[0], command.slice(1), { stdio: ['ignore', log, log], env: { ...process.env, ...env } })
    closeSync(log)
    this.#child = child
    this.#exited = once(child, 'exit')
    const hasEnded = () => child.exitCode !== null || child.signalCode !== null
    await until(`${command[0]} is ready (see ${logFile})`, () => hasEnded() || isReady(), 120_000)
    if (hasEnded()) throw new Error(`${command[0]} ended:\n${readFileSync(logFile, 'utf8').slice(-3000)}`)
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.#child?.kill(signal)
    await this.#exited
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.stop(signal)
    await this.start()
  }
}

/** `{ name: 'value' }` as `--name=value`. */
export function flags(values: Record<string, unknown>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`)
}
