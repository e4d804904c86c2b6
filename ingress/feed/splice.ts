import { commonEnds } from '../compare.ts'

type Run = [start: number, length: number]

/** A list in terms of its last version: each piece is a new item, or a run of the old ones. */
export type Splice = readonly (string | Readonly<Run>)[]

export function spliceBetween(before: readonly string[], after: readonly string[]): Splice {
  const { head, tail } = commonEnds(before, after)
  const places = new Map(before.slice(head, before.length - tail).map((item, index) => [item, head + index]))
  const pieces: (string | Run)[] = head > 0 ? [[0, head]] : []
  for (const item of after.slice(head, after.length - tail)) {
    const place = places.get(item)
    const last = pieces.at(-1)
    if (place === undefined) pieces.push(item)
    else if (typeof last === 'object' && last[0] + last[1] === place) last[1]++
    else pieces.push([place, 1])
  }
  if (tail > 0) pieces.push([before.length - tail, tail])
  return pieces
}

export function applySplice(before: readonly string[], splice: Splice): string[] {
  const after: string[] = []
  for (const piece of splice) {
    if (typeof piece === 'string') after.push(piece)
    else {
      const [start, length] = piece
      if (!(start >= 0 && start + length <= before.length)) throw new Error('it spliced a list that is not this one')
      for (let place = start; place < start + length; place++) after.push(before[place] as string)
    }
  }
  return after
}
