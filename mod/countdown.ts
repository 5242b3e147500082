// Counting down to a clear that the library has asked for.

import type { EngineInterface, Timer } from 'claude-code'
import { isIdle } from './facts'
import type { Clear } from './library'
import { ask } from './view'

// The prompt is looked at this often. Hearing every key instead would slow down typing in every session.
const TICK_MS = 250

type Countdown = { ticket: string; msLeft: number; timer?: Timer }

let running: Countdown | undefined
let usedTicket = ''

export function secondsLeft(): number | undefined {
  return running && Math.ceil(running.msLeft / 1000)
}

export async function startCountdown($: EngineInterface, clear: Clear): Promise<void> {
  stopCountdown()
  if (clear.ticket === usedTicket) {
    await ask($, { subject: 'held' }) // the clear was refused, and would be again
    return
  }
  const countdown: Countdown = { ticket: clear.ticket, msLeft: clear.seconds * 1000 }
  running = countdown
  if (await hasDraft($)) {
    await hold($, 'held by a draft')
  } else if (running === countdown) {
    waitForTick($, countdown)
  }
}

/** The session has become busy, or a dialog has opened. The countdown starts afresh if its ticket outlasts that. */
export function stopCountdown(): void {
  running?.timer?.cancel()
  running = undefined
}

export async function hold($: EngineInterface, subject: 'held' | 'held by a draft' = 'held'): Promise<void> {
  stopCountdown()
  await ask($, { subject })
}

function waitForTick($: EngineInterface, countdown: Countdown): void {
  countdown.timer = $.clock.after(TICK_MS, () => tick($, countdown))
}

async function tick($: EngineInterface, countdown: Countdown): Promise<void> {
  countdown.msLeft = Math.max(0, countdown.msLeft - TICK_MS)
  // A cancel from another terminal may have withdrawn the ticket.
  const isWithdrawn = countdown.msLeft === 0 && (await ask($, { subject: 'view' }))?.clear?.ticket !== countdown.ticket
  const isFree = await isIdle($)
  const isTyping = await hasDraft($)
  if (running !== countdown) {
    return
  }
  if (isTyping) {
    await hold($)
  } else if (isWithdrawn || !isFree) {
    stopCountdown()
  } else if (countdown.msLeft === 0) {
    await clear($, countdown.ticket)
  } else {
    $.ui.invalidate('ui.render')
    waitForTick($, countdown)
  }
}

async function clear($: EngineInterface, ticket: string): Promise<void> {
  usedTicket = ticket
  try {
    await $.command.run({ command: 'clear' })
  } catch {
    await hold($)
  }
}

async function hasDraft($: EngineInterface): Promise<boolean> {
  return (await $.prompt.read()).text !== ''
}
