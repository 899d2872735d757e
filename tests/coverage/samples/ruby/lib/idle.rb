def rest
  1
end
