"""What is kept on disk: exports, checkpoints and run folders, in every version.

run_folder.py  a run's folder: its `config.json`, its lock and its two checkpoints
tensorfile.py  the safetensors format of checkpoints and exports
migrations.py  reading what older releases wrote
loading.py     finding a run, an export or a shipped player, and building its Q-function
exports.py     writing a player as one file
onnx_file.py   the same as ONNX
"""
