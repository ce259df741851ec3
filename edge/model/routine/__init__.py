"""The row routine: a model's answer for one row, as plain loops that Cython compiles.

Python never runs these files. `edge.model.builds` joins them into one module, and loads what was compiled from it.
The numpy code in `edge.model` is the reference for each step. Each long loop runs along one array, so that
the compiler can use vector instructions. An index is not checked, so try a change with a memory checker too.
"""
