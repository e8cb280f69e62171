"""The encoders that a recipe can name as its `kind`."""

from turntag_training.model.encoders.baselines import MaxTdnnOptions, NbowOptions
from turntag_training.model.encoders.cnn import CnnOptions
from turntag_training.model.encoders.dcnn import DcnnOptions
from turntag_training.model.encoders.lstm import LstmOptions
from turntag_training.model.encoders.transformer import TransformerOptions

EncoderOptions = (
    CnnOptions | LstmOptions | DcnnOptions | NbowOptions | MaxTdnnOptions | TransformerOptions
)
