import type { MiddlewareHandler } from 'hono'
import { isLoopbackHost } from '../net/address.ts'
import { hostnameOf } from '../routing/hostname.ts'
import { problem } from './problem-document.ts'

/** On loopback the danger is a web page in the operator's browser, by a cross-site request or DNS rebinding. */
export function whyNotSameMachine(host = '', origin?: string): string | undefined {
  if (isLoopbackHost(hostnameOf(host)) && (origin === undefined || origin === `http://${host}`)) return undefined
  return 'On loopback, Host must be a loopback name, and Origin must be absent or the same.'
}

export const sameMachineOnly: MiddlewareHandler = async (context, next) => {
  const fault = whyNotSameMachine(context.req.header('host'), context.req.header('origin'))
  return fault ? problem(403, fault) : next()
}
