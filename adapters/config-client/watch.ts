import { HEARTBEAT_MS, type WatchEvent } from '../../ingress/live/watch.ts'
import { describeRefusal, MAX_MESSAGE_BYTES, readReply, type ServiceClient, type ServiceRequest } from './http.ts'
import { Lines } from './lines.ts'
import { readEvent } from './shapes.ts'

const SILENCE_MS = 3 * HEARTBEAT_MS

/** Runs one watch, and throws the reason why it ended. `life` can end it, and is aborted once it has ended. */
export async function watch(
  client: ServiceClient,
  query: ServiceRequest['query'],
  life: AbortController,
  take: (event: WatchEvent) => void | Promise<void>,
): Promise<never> {
  const silence = setTimeout(() => life.abort(new Error(`it was silent for ${SILENCE_MS / 1000} s`)), SILENCE_MS)
  try {
    const response = await client.open({ path: 'v1/watch', query }, life.signal)
    if (response.statusCode !== 200) throw new Error(describeRefusal(await readReply(response)))
    const lines = new Lines(MAX_MESSAGE_BYTES)
    for await (const chunk of response as AsyncIterable<Buffer>) {
      for (const line of lines.take(chunk)) {
        const event = readEvent(line)
        const taking = event && !life.signal.aborted ? take(event) : undefined
        if (!taking) continue
        silence.refresh()
        await taking
      }
      silence.refresh()
    }
    throw new Error('it ended the watch')
  } catch (error) {
    throw life.signal.reason ?? error
  } finally {
    clearTimeout(silence)
    life.abort()
  }
}
