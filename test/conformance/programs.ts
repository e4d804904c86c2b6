import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { provide, TOOLS_FOLDER } from '../support/tools.ts'

const SOURCES = ['go.mod', 'go.sum', 'conformance_test.go']

const digest = createHash('sha256')
for (const file of SOURCES) digest.update(readFileSync(join(import.meta.dirname, file)))
const FOLDER = join(TOOLS_FOLDER, `conformance-${digest.digest('hex').slice(0, 8)}`, 'bin')

export const SUITE = join(FOLDER, 'suite')
export const ECHO_BASIC = join(FOLDER, 'echo-basic')

/** Compiles the suite and its backend, unless these sources have been compiled before. */
export function compilePrograms(): void {
  if (existsSync(SUITE)) return
  const go = provide({ name: 'go', conda: 'go' })
  const run = (...args: string[]) => execFileSync(go, args, { cwd: import.meta.dirname, stdio: 'inherit' })
  console.error(`Compiling the conformance suite into ${FOLDER}. This takes a few minutes, once.`)
  run('build', '-o', ECHO_BASIC, 'sigs.k8s.io/gateway-api/conformance/echo-basic')
  run('test', '-c', '-vet=off', '-o', SUITE)
}
