"""Arrays in and out, and the case folder.

- `arrays` is the way in for arrays. It gathers `files` (npz and npy), `literals` (`--input`),
  `binding` (which array is which input) and `conversion` (from the user's dtype to the signature's).
- `flagfile` reads a function and its inputs from a flagfile of `iree-run-module`.
- `folder` reads, writes and finds case folders.
- `output` is the one owner of the files and folders that commands write. It knows a lone file by its `seals`.
"""
