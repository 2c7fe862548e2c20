"""What is kept on disk: exports, checkpoints and run folders, in every version.

folder.py      a run's folder: its file names, its lock and its two checkpoints
config.py      a run's `config.json`
tensorfile.py  the safetensors format of checkpoints and exports
exports.py     finding a run, an export or a pretrained player, and writing an export
onnx_file.py   writing a network as ONNX
loading.py     building a Q-function from stored values
rounding.py    smaller exports, in 16 or 8 bits
migrations.py  reading older format versions
damage.py      the error for a damaged file
"""
