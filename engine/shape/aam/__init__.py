"""Active appearance models: training, fitting, drawing and tracking."""
