// The library's latest view, and the calls that renew it.

import type { EngineInterface } from 'claude-code'
import type { Facts } from './facts'
import { type Call, callLibrary, OUR_TEXT, type Skip, type View } from './library'

let latest: View | undefined
let libraryAnswers = true
// Calls run one after another, so that an older view never replaces a newer one.
let lastCall: Promise<unknown> = Promise.resolve()
let heartbeatIsDueAt = 0
let skipIsStale = false

export function currentView(): View | undefined {
  return latest
}

/** While it does not, the hooks must not count on the mod. */
export function isConnected(): boolean {
  return libraryAnswers
}

/** The event as contextmd's command hook is to get it. */
export function withFacts<Event>(event: Event, facts: Facts): Event {
  return libraryAnswers ? { ...event, contextmd: facts } : event
}

export function ask($: EngineInterface, call: Call): Promise<View | undefined> {
  const answer = lastCall.then(async () => show($, await callLibrary($, call)))
  lastCall = answer.catch(() => undefined)
  return answer
}

/** For a call whose answer is a line for the user, if there is one. */
export async function askAndTell($: EngineInterface, call: Call): Promise<void> {
  const view = await ask($, call)
  if (view?.text) {
    $.ui.log(view.text.replace(OUR_TEXT, '')) // Claude Code puts the plugin's name before it
  }
}

/** The steps that may be skipped, once the calls under way are answered. */
export async function stepsToSkip(): Promise<Skip | undefined> {
  const isDue = await heartbeatIsDue()
  return isDue || skipIsStale ? undefined : latest?.skip
}

export async function heartbeatIsDue(): Promise<boolean> {
  await lastCall
  return latest === undefined || Date.now() >= heartbeatIsDueAt
}

/** Something has changed that the library has not seen, so it runs for the next step. */
export function skipNoSteps(): void {
  skipIsStale = true
}

/** Keep the line's percentage true while the library does not run. */
export function showTokens($: EngineInterface, tokens: number): void {
  if (!latest?.line) {
    return
  }
  const left = Math.max(0, Math.round((100 * (latest.limit - tokens)) / latest.limit))
  if (left !== latest.left) {
    latest = { ...latest, left }
    $.ui.invalidate('ui.render')
  }
}

function show($: EngineInterface, view: View | undefined): View | undefined {
  const lineWas = latest?.line
  latest = view
  libraryAnswers = view !== undefined
  skipIsStale = false
  heartbeatIsDueAt = Date.now() + (view?.heartbeat_seconds ?? Number.POSITIVE_INFINITY) * 1000
  if (view?.line || lineWas) {
    $.ui.invalidate('ui.render')
  }
  if (view?.alert) {
    $.ui.notify(view.alert).catch(() => undefined)
  }
  return view
}
