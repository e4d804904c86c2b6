import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createWriteStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { SUITE } from './programs.ts'

export type Outcome = 'PASS' | 'FAIL' | 'SKIP'

/** With `-test.v=test2json`, Go starts its own lines with this, and gives each result as soon as it has it. */
const FRAME = '\x16'
const TURN = /^=== [A-Z]+ +TestConformance(?:\/([^/\s]+))?/
const RESULT = /^--- (PASS|FAIL|SKIP): TestConformance(?:\/([^/\s]+))? \((.*)\)/
const SET_UP = 'the set-up'
const LINES_SHOWN = 20

/** Runs the suite. It prints a line for each test, and the end of a failed one's output. The rest goes in `logFile`. */
export async function runSuite(args: string[], kubeconfig: string, logFile: string) {
  const env = { ...process.env, KUBECONFIG: kubeconfig }
  const child = spawn(SUITE, ['-test.v=test2json', ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const log = createWriteStream(logFile)
  const outcomes = new Map<string, Outcome>()
  const lastLines = new Map<string, string[]>()
  let speaker = SET_UP

  for await (const framed of createInterface({ input: child.stdout })) {
    const line = framed.replaceAll(FRAME, '')
    log.write(`${line}\n`)
    const turn = TURN.exec(line)
    const [, outcome, name, duration] = RESULT.exec(line.trim()) ?? []
    if (turn) speaker = turn[1] ?? SET_UP
    else if (!framed.includes(FRAME))
      lastLines.set(speaker, [...(lastLines.get(speaker) ?? []), line].slice(-LINES_SHOWN))
    if (name) outcomes.set(name, outcome as Outcome)
    if (name && outcome !== 'SKIP') console.log(`${outcome} ${name} (${duration})`)
    if (outcome === 'FAIL' && (name || outcomes.size === 0)) console.log(lastLines.get(name ?? SET_UP)?.join('\n'))
  }
  await once(log.end(), 'close')
  const [code] = await exited
  return { passed: code === 0, outcomes }
}
