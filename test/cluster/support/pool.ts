import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import type { PoolOptions, PoolRunnerInitializer, PoolWorker } from 'vitest/node'
import { sandboxed } from './sandbox.ts'

/** Vitest's `forks` pool, but each test file runs in a sandbox of its own. */
export const sandboxPool: PoolRunnerInitializer = { name: 'sandbox', createPoolWorker }

function createPoolWorker({ distPath, execArgv, env, project }: PoolOptions): PoolWorker {
  let child: ChildProcess
  let exited: Promise<unknown>
  return {
    name: sandboxPool.name,
    cacheFs: true,
    async start() {
      const [execPath, ...args] = sandboxed(process.execPath, ...execArgv)
      const settings = { execPath, execArgv: args, env, stdio: 'pipe', serialization: 'advanced' } as const
      child = fork(join(distPath, 'workers/forks.js'), settings)
      exited = once(child, 'exit')
      child.stdout.on('data', (text) => project.vitest.logger.outputStream.write(text))
      child.stderr.on('data', (text) => project.vitest.logger.errorStream.write(text))
    },
    async stop() {
      child.kill('SIGKILL')
      await exited
    },
    on: (event, listener) => void child.on(event, listener),
    off: (event, listener) => void child.off(event, listener),
    send: (message) => void child.send(message),
    deserialize: (message) => message,
  }
}
