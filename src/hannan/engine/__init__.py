"""One step for every task over a table, and the executors that call it.

A request reads a table into inputs. `step` turns inputs and a state into results and a new state.
An executor decides how much of the table each step gets: all of it, some series, or some rounds.
"""
