module Depot
  class Tray
    def fill
      @level = 1
    end

    def drain
      # Nothing is left.
      @level = 0
    end

    def self.build(size,
                   depth = 2)
      new
    end

    def spill
      raise ArgumentError
    rescue ArgumentError
      0
    end

    def tiny; 1; end

    def short = 2

    def empty
    end

    # :nocov:
    def hidden
      3
    end
    # :nocov:

    def label
      <<~TEXT
        def ghost
          1
        end
      TEXT
    end
  end
end
