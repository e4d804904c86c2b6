import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

/** Until it first passes, a probe is tried this often, so that no test waits out a period. */
const EAGER_MS = 100

interface Target {
  address: string
  ports?: { name?: string; containerPort: number }[]
}

/** Yields a probe's verdict each time that it reaches one. Throws once `signal` aborts. */
export async function* verdicts(probe, target: Target, signal: AbortSignal): AsyncGenerator<boolean> {
  const { initialDelaySeconds = 0, periodSeconds, successThreshold, failureThreshold } = probe
  let hasPassed = false
  let successes = 0
  let failures = 0
  let due = 0
  await sleep(initialDelaySeconds * 1000, undefined, { signal })
  while (true) {
    const passed = await attempt(probe, target)
    signal.throwIfAborted()
    // An eager attempt that fails does not count.
    if (passed || Date.now() >= due) {
      due = Date.now() + periodSeconds * 1000
      successes = passed ? successes + 1 : 0
      failures = passed ? 0 : failures + 1
      hasPassed ||= passed
      if (successes >= successThreshold || failures >= failureThreshold) yield passed
    }
    await sleep(hasPassed ? periodSeconds * 1000 : EAGER_MS, undefined, { signal })
  }
}

export function checkProbes({ startupProbe, readinessProbe, livenessProbe, lifecycle = {} }): void {
  for (const probe of [startupProbe, readinessProbe, livenessProbe]) {
    if (probe && !probe.httpGet && !probe.tcpSocket) throw new Error('The test node probes only httpGet and tcpSocket')
  }
  if (lifecycle.postStart || (lifecycle.preStop && !lifecycle.preStop.sleep)) {
    throw new Error('The only hook that the test node runs is a preStop sleep')
  }
}

async function attempt({ httpGet, tcpSocket, timeoutSeconds }, { address: host, ports = [] }: Target) {
  const given = (httpGet ?? tcpSocket).port
  const port = typeof given === 'number' ? given : ports.find(({ name }) => name === given)?.containerPort
  if (!port) return false
  const options = { host, port, signal: AbortSignal.timeout(timeoutSeconds * 1000) }
  const outgoing = httpGet ? get(httpGet, options) : connect(options)
  try {
    const [response] = await once(outgoing, httpGet ? 'response' : 'connect')
    return !httpGet || response.statusCode < 400
  } catch {
    return false
  } finally {
    outgoing.on('error', () => {}).destroy()
  }
}

function get({ scheme, path, httpHeaders = [] }, options) {
  const headers = Object.fromEntries(httpHeaders.map(({ name, value }) => [name, value]))
  return (scheme === 'HTTPS' ? https : http).get({ ...options, path, headers, agent: false, rejectUnauthorized: false })
}
