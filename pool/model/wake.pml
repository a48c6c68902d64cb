/* The sleep and wake protocol of pool/src/engine.hpp, with the names used there. scripts/check-model runs it.
 *
 * Each section under the mutex is one atomic step, and ends by checking the engine's four invariants. Whatever
 * happens outside the mutex is a step of its own. Any task may block for ever, and any keep-alive may run out
 * at any moment. When nothing more can move, the judge checks that no task and no worker was left behind.
 *
 * Not modelled: timeouts, refused threads, the automatic limit, and live changes other than lowering max.
 * Defining one of the BROKEN_ names removes one line of the protocol, to show that the checks can fail. */

#define MAX    3
#define NOBODY 255

/* With NO_INVARIANTS only the judge is left, so a failure is harm that a user would see. */
#ifdef NO_INVARIANTS
#define check_invariants() skip
#else
#define check_invariants()                                                                          \
  assert(workers == fresh + running + sleeping + searching && promised <= workers - running);       \
  assert(queued == 0 || !idle_worker_may_run);                                                      \
  assert(promised == 0 || sleeping == 0 || searching > 0 || flush_owed || standing_by > 0);        \
  assert(queued == 0 || workers > 0)
#endif

byte core, max = MAX, capacity;
bool core_timeout, shut_down, flush_owed, over;
byte workers, fresh, running, searching, sleeping, standing_by;
byte promised, queued, blocked;
byte sleepers[MAX];  /* a stack */
bool asleep[MAX], woken[MAX];

mtype = { none, run_task, block, sleep, sleep_with_keep_alive, time_out, search, retire };
mtype step[MAX] = none;  /* what each worker does once it has left the mutex */

hidden byte i;

#define busy                (promised + running)  /* `active` in the code, but a keyword here */
#define idle_worker_may_run (busy < workers && busy < max)
#define may_shrink          (core_timeout || workers > core)
#define has_free_slot       (step[0] == none || step[1] == none || step[2] == none)

inline rouse_newest_sleeper(chosen) {
  sleeping--;
  chosen = sleepers[sleeping];
  sleepers[sleeping] = 0;
  asleep[chosen] = false;
  searching++
}

inline choose_searcher(chosen) {
  if
  :: searching == 0 && standing_by == 0 && promised > 0 && sleeping > 0 -> rouse_newest_sleeper(chosen)
  :: else
  fi
}

inline wake(chosen) {
  d_step { chosen != NOBODY -> woken[chosen] = true; chosen = NOBODY }
}

inline wake_all() {
  do
  :: sleeping > 0 -> rouse_newest_sleeper(i); woken[i] = true
  :: else -> break
  od
}

inline start_worker(first_step) {
  i = 0;
  do
  :: step[i] != none -> i++
  :: else -> break
  od;
  step[i] = first_step;
  workers++;
  if
  :: first_step == search -> fresh++
  :: else ->
     running++;
#ifndef BROKEN_CORE_SLEEPERS_GET_NO_KEEP_ALIVE
     if
     :: workers == core + 1 -> wake_all()
     :: else
     fi
#endif
  fi
}

inline serve_queue() {
  do
  :: queued > 0 && idle_worker_may_run -> queued--; promised++
  :: else -> break
  od
}

inline next_step(idled_out) {
  if
  :: workers > max && workers > busy -> workers--; serve_queue(); step[self] = retire
  :: else ->
     serve_queue();
     if
#ifdef BROKEN_RETIRES_PAST_A_PROMISE
     :: promised > 0 && !(may_shrink && idled_out) ->
#else
     :: promised > 0 ->
#endif
        promised--; running++; step[self] = run_task
     :: else ->
        if
        :: shut_down || (may_shrink && idled_out) -> workers--; step[self] = retire
        :: else ->
           step[self] = (may_shrink -> sleep_with_keep_alive : sleep);
           woken[self] = false;
           asleep[self] = true;
           sleepers[sleeping] = self;
           sleeping++
        fi
     fi
  fi;
#ifndef BROKEN_TAKER_WAKES_NOBODY
  choose_searcher(to_wake);
#endif
  check_invariants()
}

inline leave_sleepers() {
  i = 0;
  do
  :: sleepers[i] != self -> i++
  :: else -> break
  od;
  sleeping--;
  do
  :: i < sleeping -> sleepers[i] = sleepers[i + 1]; i++
  :: else -> break
  od;
  sleepers[sleeping] = 0;
  asleep[self] = false
}

#define sleeps (step[self] == sleep || step[self] == sleep_with_keep_alive)

#define ready (to_wake == NOBODY)  /* a thread does its wake() before anything else */

proctype worker(byte self) {
  byte to_wake = NOBODY;
end:
  do
  :: wake(to_wake)
  :: d_step { ready && step[self] == run_task -> running--; next_step(false) }
  :: d_step { ready && step[self] == run_task -> blocked++; step[self] = block }
  :: d_step { ready && step[self] == search -> fresh--; next_step(false) }
  :: d_step { ready && sleeps && woken[self] -> woken[self] = false; searching--; next_step(false) }
  :: d_step { ready && step[self] == sleep_with_keep_alive && !woken[self] -> step[self] = time_out }
  :: d_step { step[self] == time_out && asleep[self] -> leave_sleepers(); next_step(true) }
#ifdef BROKEN_CHOSEN_WORKER_TIMES_OUT
  :: d_step { step[self] == time_out && !asleep[self] -> next_step(true) }
#else
  :: d_step { step[self] == time_out && !asleep[self] -> step[self] = sleep }  /* its signal is on the way */
#endif
  :: d_step { ready && step[self] == retire -> step[self] = none }
  od
}

/* Engine::offer. Every policy leaves these counts as they are. */
inline place() {
  if
  :: shut_down
  :: !shut_down && workers < core -> start_worker(run_task)
  :: !shut_down && workers >= core ->
     if
     :: idle_worker_may_run -> promised++
     :: !idle_worker_may_run && workers > 0 && queued < capacity -> queued++
     :: !idle_worker_may_run && !(workers > 0 && queued < capacity) && workers < max -> start_worker(run_task)
     :: else
     fi
  fi
}

#define may_act   (ready && !stands_by && !over)
#define may_offer (workers == MAX || has_free_slot)  /* a retired worker first finishes its last wake() */

/* The pool's users, who go on for as long as they like. Two of them can be between a section and its wake(). */
proctype user() {
  byte to_wake = NOBODY;
  bool stands_by;
end:
  do
  :: wake(to_wake)
  :: d_step { may_act && may_offer -> place(); choose_searcher(to_wake); check_invariants() }
  :: d_step { may_act && may_offer -> place(); flush_owed = true; check_invariants() }  /* Batch::offer */
  :: d_step {
       ready && !stands_by && flush_owed -> flush_owed = false;
#ifndef BROKEN_FLUSH_WAKES_NOBODY
       choose_searcher(to_wake);
#endif
       stands_by = (to_wake != NOBODY && promised > 1);
       standing_by = standing_by + stands_by;
       check_invariants()
     }
  :: d_step {  /* the second section of a flush */
       ready && stands_by -> stands_by = false; standing_by--;
#ifndef BROKEN_STANDBY_WAKES_NOBODY
       choose_searcher(to_wake);
#endif
       check_invariants()
     }
  :: d_step {  /* cancel */
       may_act && promised > 0 -> promised--; serve_queue(); choose_searcher(to_wake); check_invariants()
     }
  :: d_step {  /* prestart */
       may_act && !shut_down && workers < core && has_free_slot -> start_worker(search); check_invariants()
     }
  :: d_step { may_act && max > 1 && max > core -> max--; wake_all(); check_invariants() }
  :: d_step {
       may_act && !shut_down -> shut_down = true;
#ifndef BROKEN_SHUTDOWN_WAKES_NOBODY
       wake_all();
#endif
       check_invariants()
     }
  od
}

init {
  atomic {
    select(core : 0 .. MAX);
    select(capacity : 0 .. 1);
    if
    :: core_timeout = true
    :: core_timeout = false
    fi;
    run worker(0); run worker(1); run worker(2);
    run user(); run user()
  }
  over = true;
  timeout;  /* the judge */
  assert(promised == 0);
  assert(queued == 0 || (blocked > 0 && blocked == workers));
  assert(workers == blocked || (!shut_down && !may_shrink && workers <= max))
}
