/*  What the Prolog engine does with any game.

    The worker calls answer/2. The first requests load the rules, which define roles/1, init/1,
    legal/2, next/1, goal/2, terminal/0 and sees/2. Each later one brings its own state.
    An answer is fields separated by ";", and most fields are terms separated by ", ".
*/

:- set_prolog_flag(optimise, true).
:- set_prolog_flag(stack_limit, 256_000_000).
:- set_prolog_flag(table_space, 192_000_000).
% Retracted fluents slow every lookup until they are collected, so do not wait for another thread.
:- set_prolog_gc_thread(false).

:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(lists), [member/2, nth0/3]).

:- dynamic
    does/2,
    fluent_fact/2,      % Fluent, Fact: how the fluents that the rules name are stored
    other_fluent/1,     % a true fluent that only a variable can match
    table_lifetime/2.   % Lifetime, Head: the table holds while the game, state or moves stay

:- nb_setval(state, []).

%!  answer(+Request:string, -Answer:string) is det.
%   An answer that begins with "!" says what went wrong.

answer(Request, Answer) :-
    catch(( term_string(Term, Request),
            with_output_to(string(Answer), request(Term))
          ),
          error(Error, _),
          complaint(Error, Answer)).

complaint(resource_error(Resource), Answer) :-
    !,
    format(string(Answer), "!ran out of memory (~w) on these rules", [Resource]).
complaint(Error, Answer) :-
    format(string(Answer), "!cannot run these rules: ~W", [Error, [max_depth(6)]]).

request(add(Clauses)) :-
    forall(member(Clause, Clauses), assertz(Clause)).
request(seal(Predicate)) :-
    compile_predicates([Predicate]).
request(keep_table(Name/Arity, Lifetime)) :-
    dynamic(Name/Arity),
    table(Name/Arity),
    functor(Head, Name, Arity),
    assertz(table_lifetime(Lifetime, Head)).
request(declare_fluent(Fluent, Fact)) :-
    declare(Fact),
    assertz(fluent_fact(Fluent, Fact)).
request(try(Goal)) :-
    write_truth(Goal).
request(initial_state) :-
    answers(Fluent, init(Fluent), State),
    write_terms(State).
request(is_terminal(Fluents)) :-
    enter(Fluents),
    write_truth(terminal).
request(legal_moves(Fluents)) :-
    enter(Fluents),
    write_for_roles(legal).
request(goals(Fluents)) :-
    enter(Fluents),
    write_for_roles(goal).
request(next_state(Fluents, Moves)) :-
    enter(Fluents),
    successor(Moves, State),
    write_terms(State).
request(percepts(Fluents, Moves)) :-
    enter(Fluents),
    set_moves(Moves),
    write_for_roles(sees).
request(describe(Fluents)) :-
    enter(Fluents),
    describe.
request(expand(Fluents, Moves)) :-
    enter(Fluents),
    successor(Moves, State),
    set_state(State),
    describe.
request(play_out(Fluents, Random, StepLimit, Deadline)) :-
    enter(Fluents),
    nb_getval(state, State),
    play_out(State, 0, StepLimit, Deadline, Random, Last),
    nb_setval(state, Last).

answers(Template, Goal, Sorted) :-
    findall(Template, Goal, Found),
    sort(Found, Sorted).

each_once(Template, Goal) :-
    answers(Template, Goal, Distinct),
    member(Template, Distinct).


                /* Static relations */

% For one relation, and for all of a game's together. A fact takes about 200 bytes.
budget(inferences, 3_000_000, 15_000_000).
budget(facts, 200_000, 500_000).
budget(indexed_facts, 100_000, 300_000).

limit(unindexed_facts, 32).
limit(line_length, 32).

allowance(Resource, Allowance) :-
    budget(Resource, ForOne, ForAll),
    get_flag(Resource, Spent),
    Allowance is min(ForOne, ForAll - Spent),
    Allowance > 0.

spend(Resource, Amount) :-
    flag(Resource, Spent, Spent + Amount).

%!  precompute(+Goal, +Fact) is semidet.
%   Store Fact for each answer to Goal.

precompute(Goal, Fact) :-
    store(facts, Goal, Fact).

%!  index(+Fact, +Key, -Hash, +Copy) is semidet.
%   Store a Copy of each Fact under the Hash of its Key, if there are enough to gain by it.

index(Fact, Key, Hash, Copy) :-
    predicate_property(Fact, number_of_clauses(Count)),
    limit(unindexed_facts, Few),
    Count > Few,
    store(indexed_facts, (Fact, term_hash(Key, Hash)), Copy).

store(Resource, Goal, Fact) :-
    allowance(Resource, MaxFacts),
    affordable_answers(Fact, Goal, MaxFacts, Facts),
    length(Facts, Count),
    spend(Resource, Count),
    declare(Fact),
    forall(member(Each, Facts), assertz(Each)).

% Like answers/3, but fail if they take too long to find, or number MaxAnswers or more.
affordable_answers(Template, Goal, MaxAnswers, Sorted) :-
    allowance(inferences, MaxInferences),
    statistics(inferences, Before),
    catch(call_with_inference_limit(once(findnsols(MaxAnswers, Template, Goal, Found)),
                                    MaxInferences, Outcome),
          error(resource_error(_), _),
          Outcome = out_of_memory),
    statistics(inferences, After),
    spend(inferences, After - Before),
    abolish_all_tables,
    Outcome == !,
    \+ length(Found, MaxAnswers),
    sort(Found, Sorted).

declare(Fact) :-
    functor(Fact, Name, Arity),
    dynamic(Name/Arity).

%!  is_key(+Key, +Fact) is semidet.
%   No two stored facts agree on the arguments in Key.

is_key(Key, Fact) :-
    findall(Key, Fact, Keys),
    sort(Keys, Distinct),
    length(Keys, Count),
    length(Distinct, Count).

%!  forms_short_lines(+Link, +Goal) is semidet.
%   The answers link(Source, Target, _) to Goal give no source two links, and following them
%   from any source soon comes to an end.

forms_short_lines(Link, Goal) :-
    budget(facts, MaxLinks, _),
    affordable_answers(Link, Goal, MaxLinks, Links),
    ground(Links),
    findall(Source-Target, member(link(Source, Target, _), Links), Pairs),
    is_key(Source, member(Source-_, Pairs)),
    list_to_assoc(Pairs, Next),
    limit(line_length, MaxLength),
    forall(member(Start-_, Pairs), ends_within(MaxLength, Start, Next)).

ends_within(Steps, Source, Next) :-
    (   get_assoc(Source, Next, Target)
    ->  Steps > 0,
        Left is Steps - 1,
        ends_within(Left, Target, Next)
    ;   true
    ).


                /* The current state and joint move */

holds(Fluent) :-
    fluent_fact(Fluent, Fact),
    call(Fact).
holds(Fluent) :-
    other_fluent(Fluent).

enter(Fluents) :-
    sort(Fluents, State),
    set_state(State).

%!  set_state(+State:ordset) is det.

set_state(State) :-
    nb_getval(state, Old),
    (   Old == State
    ->  true
    ;   change(Old, State),
        nb_setval(state, State),
        forget_tables(state)
    ).

% Walk both sorted lists, and touch only the facts that differ.
change([], New) :-
    add_fluents(New).
change([Old|Olds], New) :-
    change(New, Old, Olds).

change([], Old, Olds) :-
    remove_fluent(Old),
    change(Olds, []).
change([New|News], Old, Olds) :-
    (   Old == New
    ->  change(Olds, News)
    ;   Old @< New
    ->  remove_fluent(Old),
        change(Olds, [New|News])
    ;   add_fluent(New),
        change(News, Old, Olds)
    ).

add_fluents([]).
add_fluents([Fluent|Fluents]) :-
    add_fluent(Fluent),
    add_fluents(Fluents).

add_fluent(Fluent) :-
    (   fluent_fact(Fluent, Fact)
    ->  assertz(Fact)
    ;   assertz(other_fluent(Fluent))
    ).

remove_fluent(Fluent) :-
    (   fluent_fact(Fluent, Fact)
    ->  retractall(Fact)
    ;   retractall(other_fluent(Fluent))
    ).

%!  successor(+Moves, -State:ordset) is det.

successor(Moves, State) :-
    set_moves(Moves),
    findall(Fluent, next(Fluent), Fluents),
    sort(Fluents, State).

set_moves(Moves) :-
    retractall(does(_, _)),
    roles(Roles),
    add_moves(Roles, Moves),
    forget_tables(moves).

add_moves([], []).
add_moves([Role|Roles], [Move|Moves]) :-
    assertz(does(Role, Move)),
    add_moves(Roles, Moves).

% Tables that last for the game gain an entry for each new call, so they too go when space is short.
forget_tables(Lifetime) :-
    (   \+ table_lifetime(_, _)
    ->  true
    ;   statistics(table_space_used, Used),
        current_prolog_flag(table_space, Space),
        Used > Space // 2
    ->  abolish_all_tables
    ;   forall(table_lifetime(Lifetime, Head), abolish_table_subgoals(Head))
    ).


                /* Playouts */

%!  play_out(+State, +Turns, +StepLimit, +Deadline, +Random, -Last) is det.
%   Play on from the current State to the Last. Write the ending, the length, and any goals.

play_out(State, Turns, StepLimit, Deadline, Random0, Last) :-
    (   terminal
    ->  format("terminal;~d;", [Turns]),
        write_for_roles(goal),
        Last = State
    ;   is_cut_off(Turns, StepLimit, Deadline)
    ->  format("cut_off;~d;", [Turns]),
        Last = State
    ;   roles(Roles),
        random_moves(Roles, Moves, Random0, Random)
    ->  successor(Moves, Next),
        change(State, Next),
        forget_tables(state),
        Played is Turns + 1,
        play_out(Next, Played, StepLimit, Deadline, Random, Last)
    ;   format("no_legal_move;~d;", [Turns]),
        Last = State
    ).

is_cut_off(Turns, StepLimit, _) :-
    Turns >= StepLimit.
is_cut_off(_, _, Deadline) :-
    Deadline \== none,
    get_time(Now),
    Now >= Deadline.

% Sorting removes duplicates, and makes the draw independent of the order of the stored facts.
random_moves([], [], Random, Random).
random_moves([Role|Roles], [Move|Moves], Random0, Random) :-
    findall(Each, legal(Role, Each), Found),
    sort(Found, Legal),
    draw(Legal, Move, Random0, Random1),
    random_moves(Roles, Moves, Random1, Random).

% L'Ecuyer's combined generator of 1988. Seeding the built-in one outlasts a short playout.
draw([Only], Only, Random, Random) :-
    !.
draw(Choices, Choice, random(A0, B0), random(A, B)) :-
    length(Choices, Count),
    Count > 0,
    A is A0 * 40014 mod 2147483563,
    B is B0 * 40692 mod 2147483399,
    Index is (A - B) mod 2147483562 * Count // 2147483562,
    nth0(Index, Choices, Choice).


                /* Answers */

%!  describe is det.
%   Write the state, whether it is terminal, and then each role's goals or else its legal moves.

describe :-
    nb_getval(state, State),
    write_terms(State),
    (   terminal
    ->  write(';true;'),
        write_for_roles(goal)
    ;   write(';false;'),
        write_for_roles(legal)
    ).

write_for_roles(Relation) :-
    roles([First|Others]),
    write_for_role(Relation, First),
    forall(member(Role, Others), ( write(;), write_for_role(Relation, Role) )).

write_for_role(Relation, Role) :-
    answers(Term, call(Relation, Role, Term), Terms),
    write_terms(Terms).

write_terms([]).
write_terms([First|Others]) :-
    write(First),
    forall(member(Term, Others), format(", ~w", [Term])).

write_truth(Goal) :-
    (   call(Goal)
    ->  write(true)
    ;   write(false)
    ).
