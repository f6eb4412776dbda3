"""The executors for bounded memory and for clusters.

The table is read in *slices* of rows. Each slice is shuffled into *partitions* that hold whole
series, each partition takes one step, and the results are gathered back into the slices. A
partition that is too large for memory takes a step for each *chunk* of its time.
"""
